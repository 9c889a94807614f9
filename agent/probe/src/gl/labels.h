/* What glObjectLabel called things. */
#pragma once

#include "gl/context.h"

enum { MAX_LABEL_BYTES = 1024 };

DECLARE_HOOK(program_labelled, const struct context *context, uint32_t name);

/* Of a GL_PROGRAM or GL_PROGRAM_PIPELINE. GL is asked only in a context that was there before the probe. */
void labels_read(const struct context *context, uint32_t kind, uint32_t name, char label[MAX_LABEL_BYTES]);

void labels_see(struct call *call, uint32_t kind, uint32_t name, int32_t length, const char *label);
void labels_see_delete(struct call *call, uint32_t kind, int32_t count, const uint32_t *names);
