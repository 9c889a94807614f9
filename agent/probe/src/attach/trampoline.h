/* The little machine code that detouring a function takes, for each CPU. Code is written where it will run. */
#pragma once

#include "base/base.h"

#if defined(__x86_64__)
enum { TRAMPOLINE_JUMP_BYTES = 5, TRAMPOLINE_REACH_BYTES = 1 << 30 };
#else
enum { TRAMPOLINE_JUMP_BYTES = 4, TRAMPOLINE_REACH_BYTES = 120 << 20 };
#endif
enum { TRAMPOLINE_MAX_BYTES = 64 }; /* The most that any function here writes. */

/* Where in the function the jump belongs. */
uint8_t *trampoline_site(void *function);

/* Where the jump at `site` leads, or null if there is none. */
const uint8_t *trampoline_jump_target(const uint8_t *site);

/* TRAMPOLINE_JUMP_BYTES, in one store, for a target within reach. */
void trampoline_write_jump(uint8_t *site, const void *target);

/* For a target at any distance. Returns its size. */
size_t trampoline_write_far_jump(uint8_t *at, const void *target);

/* A function that runs the instructions which the jump will displace, and goes on behind them. Returns its size, or 0
 * if they cannot be moved. */
size_t trampoline_write_bridge(uint8_t *at, const uint8_t *site);
