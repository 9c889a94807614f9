/* What every file of the probe uses. */
#pragma once

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
#define NOINLINE __attribute__((noinline))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define LOAD(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define ACQUIRE(variable) atomic_load_explicit(&(variable), memory_order_acquire)
#define RELEASE(variable, value) atomic_store_explicit(&(variable), value, memory_order_release)

#define KEEPING_ERRNO(...)         \
    do {                           \
        int program_errno = errno; \
        __VA_ARGS__;               \
        errno = program_errno;     \
    } while (0)

/* Declared hidden, the probe's own variables are reached without a lookup. */
#define HIDDEN_EXTERN extern __attribute__((visibility("hidden")))
