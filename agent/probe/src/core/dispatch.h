/* The path of one GL call through its wrapper. */
#pragma once

#include "core/call.h"

/* For each function, the real one while nobody needs to see its calls, else null. */
HIDDEN_EXTERN void *_Atomic call_bypasses[FUNCTION_COUNT];

static inline void *call_bypass(enum function function)
{
    return LOAD(call_bypasses[function]);
}

/* Around a function without hooks. `call_begin` returns the real function. */
void *call_begin(struct call *call, enum function function, const void *caller);
void call_end(struct call *call);

/* The same in steps, so that hooks stay outside the time measured. If `call_enter` is false, there are no further
 * steps: the wrapper just calls `call->real`. */
bool call_enter(struct call *call, enum function function, const void *caller);
void call_leave(struct call *call);

/* While a function is in demand, its hooks run even though nothing is gathered. */
void call_demand(enum function function, int change);

/* While this is above 0, hooks that are flagged "rare" run too. */
HIDDEN_EXTERN _Atomic int call_rare_demands;

/* Until the session next changes, sends the calls of a function down the fast path, to `real`. */
void call_route_plainly(enum function function, void *real);
