/* The hooks of every function that draws. */
#pragma once

#include "call.h"

enum draw_kind {
    DRAW_CLEAR,     /* And blits and copies: no program takes part. */
    DRAW_COMPUTE,
    DRAW_GEOMETRY,
    DRAW_COMPOUND,  /* A display list, or glBegin to glEnd: it cannot be left out, as it may change state. */
};

void draw_before(struct call *call, enum draw_kind kind);
/* `vertices` counts one instance. Either may be NOT_MEASURED. */
void draw_after(struct call *call, int64_t vertices, int64_t instances);
void draw_after_begin(struct call *call);
void draw_after_end(struct call *call);

int64_t draw_sum(const int32_t *counts, int32_t length);
