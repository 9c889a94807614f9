/* GPU timing: queries go out around passes or draws (gpu.c), and are read once they are ready (gpu_results.c). */
#pragma once

#include "gpu_clock.h"
#include "queries.h"

enum { MAX_TIMINGS = 1 << 15 };
enum { GPU_END, GPU_START, GPU_NS, PASS_FRAMEBUFFER = 3 };
enum { DRAW_PROGRAM = 3, DRAW_VERTICES, DRAW_SAMPLES };

/* How a unit's GPU time follows from its timestamps. */
enum timing_method {
    TIMED_NOT,      /* It has none, or lost one. */
    TIMED_BETWEEN,  /* From one to the other. */
    TIMED_TO_END,   /* A tiling renderer runs the first along with the work, so it shows only that work had begun. */
    TIMED_BY_DRAWS, /* A pass whose draws were timed: their sum. */
    TIMED_NEVER,    /* A draw that was only counted. */
};

struct timing {
    struct mark mark;
    uint32_t start_query, queries[QUERY_KINDS]; /* That of QUERY_TIMESTAMP is the end's. */
    uint64_t issued, submitted; /* When its first query went out, and when its last. */
    enum timing_method method;
    bool ends_batch; /* A batch, usually a frame, is read whole or not at all. */
};

struct gpu {
    bool is_started;
    struct gpu_clock clock;
    struct queries queries;
    struct timing *timings; /* A queue of MAX_TIMINGS. */
    uint64_t head, tail;
    uint32_t binding, announced; /* The agent that awaits them, and what it was told of the method. */
    struct timing pass, draw;    /* Under way, if their marks have a kind. */
    bool flushes;
    uint64_t collected, previous_end;
    int64_t sum_start, sum_ns; /* Of the draws read since the last pass. */
    bool owes_disjoint;
};

/* Around a draw, in a context that calls can be injected into. `program_id` is 0 for a clear or blit. */
void gpu_before_draw(struct call *call, uint32_t program_id);
void gpu_after_draw(struct call *call, int64_t vertices);

void gpu_end_pass(struct thread *thread);
void gpu_see_framebuffer(struct call *call, uint32_t target, uint32_t name);

/* Ends a batch, and reads those that are ready. It waits only for a context that is being destroyed. */
void gpu_collect(struct thread *thread, bool wait);

/* Counts what is still awaited as lost. `thread` is any that can store marks. */
void gpu_abandon(struct thread *thread, struct context *context);
void gpu_free(struct gpu *gpu);

void gpu_forget_query(struct context *context, uint32_t name);

/* Reading GL_GPU_DISJOINT_EXT clears it, so each side passes on what it saw. Returns what the program is to see. */
bool gpu_share_disjoint(struct call *call, bool was_set);
