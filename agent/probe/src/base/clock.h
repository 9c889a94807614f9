/* The clock: the CPU's counter where the agent found that the kernel trusts it, else monotonic nanoseconds. */
#pragma once

#include <time.h>

#include "base/base.h"

HIDDEN_EXTERN bool clock_uses_counter;
HIDDEN_EXTERN uint64_t clock_ticks_per_second;

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_counter(void)
{
#if defined(__x86_64__) || defined(__i386__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks)); /* Without the barrier it may be read far ahead. */
    return ticks;
#else
#error "The probe runs on x86 and aarch64."
#endif
}

uint64_t clock_monotonic_ns(void);

static inline uint64_t clock_ticks(void)
{
    return LIKELY(clock_uses_counter) ? clock_counter() : clock_monotonic_ns();
}

static inline int64_t clock_ticks_to_ns(uint64_t ticks)
{
    return (int64_t)((double)ticks * 1e9 / (double)clock_ticks_per_second);
}
