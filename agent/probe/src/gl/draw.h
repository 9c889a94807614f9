/* The hooks of every function that draws. */
#pragma once

#include "gl/context.h"

enum draw_kind {
    DRAW_CLEAR,     /* And blits and copies: no program takes part. */
    DRAW_COMPUTE,
    DRAW_GEOMETRY,
    DRAW_COMPOUND,  /* A display list, or glBegin to glEnd: it cannot be left out, as it may change state. */
};

/* These four bracket a draw, under a level that sees draws. The outer pair may measure it, and the inner pair may
 * change it and change things back. The last two come after a glBegin too, and also if recording has stopped since. */
DECLARE_HOOK(draw_starting, struct call *call, enum draw_kind kind);
DECLARE_HOOK(draw_issuing, struct call *call, enum draw_kind kind);
DECLARE_HOOK(draw_issued, struct call *call);
DECLARE_HOOK(draw_ended, struct call *call, int64_t vertices);

/* A draw that could not be bracketed, since the context may be between glBegin and glEnd. */
DECLARE_HOOK(draw_missed, struct thread *thread);

/* Under any level, a draw whose arguments give its size. `vertices` counts one instance. */
DECLARE_HOOK(draw_counted, const struct call *call, int64_t vertices, int64_t instances);

void draw_before(struct call *call, enum draw_kind kind);
/* `vertices` counts one instance. Either may be NOT_MEASURED. */
void draw_after(struct call *call, int64_t vertices, int64_t instances);
void draw_after_list(struct call *call);
void draw_after_begin(struct call *call);
void draw_after_end(struct call *call);

int64_t draw_sum(const int32_t *counts, int32_t length);
