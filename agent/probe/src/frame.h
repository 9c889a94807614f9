/* Frames, and the surfaces that they belong to. */
#pragma once

#include "call.h"

/* Where frames ended, on any surface. */
struct frame_boundaries {
    _Atomic uint32_t count;
    _Atomic uint64_t latest;
    uint64_t ticks_per_second;
};

INTERNAL struct frame_boundaries frame_boundaries;

static inline bool frame_has_ended(void)
{
    return LOAD(frame_boundaries.count) > 0;
}

/* Ends a frame with this call, and takes up the agent's settings. */
void frame_end(const struct call *call);

/* Takes up the agent's settings, unless a frame can be expected to end soon. */
void frame_poll_if_stalled(uint64_t now);

/* With the session's lock held: the next frame of every surface starts `now`. */
void frame_forget_all(uint64_t now, uint64_t ticks_per_second);
