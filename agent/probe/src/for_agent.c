/* What the agent needs that Python cannot do. It loads this library too, without any of its calls being wrapped. */
#include "clock.h"
#include "functions.h"
#include "shared.h"

EXPORT uint64_t glprof_probe_counter(void)
{
    return clock_counter();
}

/* Orders the agent's reads and writes of shared memory. */
EXPORT void glprof_probe_fence(void)
{
    atomic_thread_fence(memory_order_seq_cst);
}

EXPORT uint64_t glprof_probe_layout_bytes(void)
{
    return LAYOUT_BYTES;
}

EXPORT int glprof_probe_function_count(void)
{
    return FUNCTION_COUNT;
}

EXPORT const char *glprof_probe_function_name(int function)
{
    return function_name(function);
}

EXPORT const char *glprof_probe_function_kind(int function)
{
    return function_kind_name(function);
}
