/* The little machine code that diverting a function takes, for each CPU. Code is written where it will run. */
#pragma once

#include "base.h"

#if defined(__x86_64__)
enum { CODE_JUMP_BYTES = 5, CODE_REACH_BYTES = 1 << 30 };
#else
enum { CODE_JUMP_BYTES = 4, CODE_REACH_BYTES = 120 << 20 };
#endif
enum { CODE_MAX_BYTES = 64 }; /* The most that any function here writes. */

/* Where in the function the jump belongs. */
uint8_t *code_site(void *function);

/* Where the jump at `site` leads, or null if there is none. */
const uint8_t *code_jump_target(const uint8_t *site);

/* CODE_JUMP_BYTES, in one store, for a target within reach. */
void code_write_jump(uint8_t *site, const void *target);

/* For a target at any distance. Returns its size. */
size_t code_write_far_jump(uint8_t *at, const void *target);

/* A function that runs the instructions which the jump will displace, and goes on behind them. Returns its size, or 0
 * if they cannot be moved. */
size_t code_write_bridge(uint8_t *at, const uint8_t *site);
