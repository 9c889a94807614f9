/* GL contexts: which exist, and which each thread has current. */
#pragma once

#include "abilities.h"
#include "bindings.h"
#include "call.h"
#include "experiment.h"
#include "gpu.h"
#include "thumbnail.h"
#include "twin.h"

enum api { API_GLX, API_EGL };

struct context {
    uint32_t id; /* Never reused, unlike the handle. */
    const void *handle;
    enum api api;
    uint32_t share_group;
    uint32_t binding; /* The agent that was told of it. */
    bool is_current, is_destroyed;
    bool is_late; /* It was made before the probe came. */
    struct context *next;

    /* The rest is for the thread that has it current. */
    struct abilities can;
    bool is_in_begin, may_be_in_begin, awaits_end;
    bool is_in_list, list_executes, list_is_in_begin;
    uint64_t head_at_begin;
    bool has_swap_interval;
    int32_t swap_interval;
    uint32_t stock_generation;
    struct bindings bindings;
    struct gpu gpu;
    struct thumbnail thumbnail;
    struct override override;
    struct twin twins[MAX_TWINS];
};

void context_created(struct call *call, const void *handle, const void *shared_with);
void context_destroyed(struct call *call, const void *handle);
/* Before a call that makes `handle` current. */
void context_leaving(struct call *call, const void *handle);
void context_made_current(struct call *call, enum api api, const void *handle);

/* After a swap, asks for the current context if the probe came too late to see it made so. */
void context_adopt(struct call *call, enum api api);

void context_release(struct thread *thread);
void context_forget_all(void);
