/* A twin: a copy of one of the program's shader programs, with another fragment shader. The original is never
 * touched, so its uniform locations hold. The twin is given the original's uniforms before each draw. */
#pragma once

#include "shared.h"
#include "uniforms.h"

struct context;
struct thread;

struct twin {
    uint32_t serial; /* Of the experiment that it was made for, or 0. */
    uint32_t name;   /* 0 if it could not be made. */
    struct uniforms uniforms;
};

/* Binds the twin in place of `program`, making it first if need be. False if that cannot be done. */
bool twin_use(struct context *context, const struct experiment *experiment, uint32_t index, uint32_t program);

/* Deletes the twins of other experiments than this one. True if any twin is left. */
bool twins_drop_stale(struct thread *thread, uint32_t serial);
