/* The agent's passes over every call, which are several times quicker here than in numpy. */
#pragma once

#include "base/base.h"

enum { MOST_CALLS = 1 << 16 };

struct scope {
    uint32_t thread, context, zone;
};

/* The agent's shm/call_words.py has the same. */
struct call_columns {
    int64_t count, draw_count;
    int64_t start_ns[MOST_CALLS], duration_ns[MOST_CALLS];
    uint16_t function[MOST_CALLS], scope[MOST_CALLS]; /* A row of `scopes`, which has a new one at each change. */
    uint32_t call[MOST_CALLS], vertices[MOST_CALLS], instances[MOST_CALLS]; /* Of the draws. */
    struct scope scopes[MOST_CALLS];
};
