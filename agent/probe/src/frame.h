/* The end of a frame, which is also when the probe reads GPU results and takes up the agent's settings. */
#pragma once

#include "call.h"
#include "glprof.h"

/* Where frames ended, on any surface. */
struct frame_boundaries {
    _Atomic uint32_t count;
    _Atomic uint64_t latest;
};

INTERNAL struct frame_boundaries frame_boundaries;

static inline bool frame_has_ended(void)
{
    return LOAD(frame_boundaries.count) > 0;
}

/* Whether a sum begun at `since` must be closed: a frame has ended, or none has for a twentieth of a second. */
static inline bool frame_is_over(uint64_t since, uint64_t now)
{
    uint64_t latest = LOAD(frame_boundaries.latest);
    return (since < latest && latest <= now) || now - since > clock_ticks_per_second / 20;
}

/* Around the call that ends a frame. */
void frame_before_end(struct call *call);
void frame_end(const struct call *call);

void frame_end_by_hand(struct thread *thread);

/* Takes up the agent's settings, unless a frame can be expected to end soon. */
void frame_poll_if_stalled(uint64_t now);

/* With the session's lock held: the next frame of every surface starts `now`. */
void frame_forget_all(uint64_t now);

void frame_note_gpu_ns(int64_t gpu_ns);
int frame_stats(glprof_frame_stats *out);
