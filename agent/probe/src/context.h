/* GL contexts: which exist, and which each thread has current. */
#pragma once

#include "call.h"

enum api { API_GLX, API_EGL };

struct context {
    uint32_t id; /* Never reused, unlike the handle. */
    const void *handle;
    enum api api;
    uint32_t share_group;
    uint32_t binding; /* The agent that was told of it. */
    bool is_current, is_destroyed;
    struct context *next;
};

void context_created(const void *handle, const void *shared_with);
void context_destroyed(const void *handle);
void context_made_current(struct call *call, enum api api, const void *handle);

/* After a swap, asks for the current context if the probe came too late to see it made so. */
void context_adopt(struct call *call, enum api api);

void context_release(struct thread *thread);
void context_forget_all(void);
