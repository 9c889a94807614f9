/* What the agent needs that Python cannot do. It loads this library too, without any of its calls being wrapped. */
#include "base/clock.h"
#include "functions.h"

EXPORT uint64_t glprof_probe_counter(void)
{
    return clock_counter();
}

/* Orders the agent's reads and writes of shared memory. */
EXPORT void glprof_probe_fence(void)
{
    atomic_thread_fence(memory_order_seq_cst);
}

/* Takes a block of the pool from under the probes' hands, if it is free. */
EXPORT bool glprof_probe_claim_block(_Atomic uint16_t *owner)
{
    return atomic_compare_exchange_strong(owner, &(uint16_t){0}, UINT16_MAX);
}

/* JSON: the layout that it was built for, and its functions, gather levels and kinds of event. */
EXPORT const char *glprof_probe_description(void)
{
    return probe_description;
}
