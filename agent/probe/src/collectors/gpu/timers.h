/* The `gpu`, `draws` and `pixels` levels: queries go out around passes or draws. results.c reads them. */
#pragma once

#include "core/call.h"

void gpu_end_pass(struct thread *thread);
void gpu_see_framebuffer(struct call *call, uint32_t target, uint32_t name);

/* Before a call that makes `handle` current, or destroys it. */
void gpu_see_context_switch(struct call *call, const void *handle);
void gpu_see_context_end(struct call *call, const void *handle);

/* Before the program begins, ends or asks about a query of that target. Its own timers come first. */
void gpu_see_program_timer(struct call *call, uint32_t target);
