/* What a context has bound. Asking GL drains a threaded driver, so hooks keep track while anything is gathered. */
#pragma once

#include "gl/context.h"

enum { BUFFER_TARGETS = 14, UNKNOWN = -1 };

struct bindings {
    uint32_t generation; /* The session's. Under another, the hooks may have missed changes. */
    int64_t framebuffer, program, pipeline, buffers[BUFFER_TARGETS];
    uint32_t texture_target, texture; /* The latest bound on the active unit. */
    uint32_t program_id;              /* Of the Program note for what is bound, or 0 if not yet looked up. */
};

DECLARE_HOOK(program_switched, const struct call *call);

/* These need a context that the probe may call into. A target that is not one gives 0. */
struct bindings *bindings_of(struct thread *thread);
uint32_t bindings_framebuffer(struct thread *thread);
uint32_t bindings_program(struct thread *thread);
uint32_t bindings_pipeline(struct thread *thread);
uint32_t bindings_buffer(struct thread *thread, uint32_t target);
uint32_t bindings_texture(struct thread *thread, uint32_t target);

/* The object that a call acts on: `name`, or where that is 0 the one bound to `target`. 0 if GL cannot be asked. */
uint32_t bindings_buffer_or(struct thread *thread, uint32_t target, uint32_t name);
uint32_t bindings_texture_or(struct thread *thread, uint32_t target, uint32_t name);

void bindings_see_framebuffer(struct call *call, uint32_t target, uint32_t name);
void bindings_see_program(struct call *call, uint32_t name, bool is_pipeline);
void bindings_see_buffer(struct call *call, uint32_t target, int64_t name);
void bindings_see_texture(struct call *call, uint32_t target, uint32_t name);
void bindings_forget(struct call *call);
