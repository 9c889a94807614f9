/* Live experiments. Each override is put on just before a draw and taken off just after, so the program never finds
 * its state changed, and nothing is left to undo when an experiment ends. */
#pragma once

#include "call.h"

/* What a draw under way has had changed. */
struct override {
    bool is_applied, discards, scissors, had_scissor;
    int32_t scissor_box[4];
    uint32_t replaced_program;
};

void experiment_before_draw(struct call *call, uint32_t program_id, bool is_compound);
void experiment_after_draw(struct context *context);

/* Moves on to the next frame, and returns the flags of the one that has ended. */
uint64_t experiment_end_frame(struct thread *thread, uint64_t now);

/* With the session's lock held. */
void experiment_stop(void);
