/* The path of one GL call through its wrapper. */
#pragma once

#include "clock.h"
#include "functions.h"
#include "thread.h"

/* Lives on the wrapper's stack. */
struct call {
    void *real;
    struct thread *thread; /* Null unless this is the program's own call, in a process that has had an agent. */
    uint64_t start, end;
    uintptr_t surface; /* These are set by the hooks of a swap function. */
    int32_t width, height;
    uint16_t function;
    bool is_plain; /* Needs a record and nothing else. */
    bool ends_frame;
};

/* For each function, the real one while nobody needs to see its calls, else null. */
INTERNAL void *_Atomic call_bypasses[FUNCTION_COUNT];

static inline void *call_bypass(enum function function)
{
    return LOAD(call_bypasses[function]);
}

/* Around a function without hooks. `call_begin` returns the real function. */
void *call_begin(struct call *call, enum function function);
void call_end(struct call *call);

/* The same in steps, so that hooks stay outside the time measured. If `call_enter` is false, there are no further
 * steps: the wrapper just calls `call->real`. */
bool call_enter(struct call *call, enum function function);
void call_leave(struct call *call);

static inline bool call_is_list(const struct call *call)
{
    return call->function == ID_glCallList || call->function == ID_glCallLists;
}

static inline void call_start(struct call *call)
{
    call->start = clock_ticks();
}

static inline void call_stop(struct call *call)
{
    call->end = clock_ticks();
}

/* While a function is in demand, its hooks run even though nothing is gathered. */
void call_demand(enum function function, int change);

/* Sends the next call of every function through the slow path, which chooses its route again. */
void call_forget_routes(void);

/* Until then, sends the calls of a function down the fast path, to `real`. */
void call_route_plainly(enum function function, void *real);
