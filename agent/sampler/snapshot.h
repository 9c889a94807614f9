/* A thread at one moment: its registers, and a copy of the top of its stack. */
#pragma once

#include "base/base.h"

enum { MAX_REGISTERS = 33, STACK_COPY_BYTES = 16 << 10 };

struct snapshot {
    uint64_t pc, sp;
    uint64_t registers[MAX_REGISTERS]; /* In the order of perf's. */
    bool has_registers;                /* Of a sleeping thread, the kernel tells only `pc` and `sp`. */
    const uint8_t *stack;
    size_t stack_bytes;
    bool is_recent; /* So the stack beyond the copy is likely to be as it was. */
};

#if defined(__x86_64__)
/* ax, bx, cx, dx, si, di, bp, sp, ip, and r8 to r15. */
enum { PERF_REGISTER_COUNT = 17, PERF_SP = 7, PERF_PC = 8 };
#define PERF_REGISTER_MASK 0xff01ffull
#else
enum { PERF_REGISTER_COUNT = 33, PERF_SP = 31, PERF_PC = 32 };
#define PERF_REGISTER_MASK 0x1ffffffffull
#endif
