/* Surfaces: whatever has frames of its own. That is a window or pbuffer, or else the function that ends them. */
#pragma once

#include "call.h"

/* In place of a function, for a frame that glprof_frame ended. */
enum { BY_HAND = FUNCTION_COUNT };

struct surface {
    uint32_t id; /* 0 for a free slot. */
    uintptr_t handle;
    int function; /* The one that ends its frames, or -1 for any swap function. */
    uint32_t context_id;
    int32_t width, height, swap_interval;
    uint64_t measured;
    struct usage frame_start;
};

/* These need the session's lock. A new surface's first frame begins at `latest`. */
struct surface *surface_of(const struct call *call, const struct usage *latest);
void surfaces_restart(const struct usage *start, bool windows_too);
void surfaces_forget_all(void);

void surface_before_swap(struct call *call, uintptr_t handle);
void surface_after_swap(struct call *call, void *display);
void surface_see_swap_interval(struct call *call, int32_t interval);
