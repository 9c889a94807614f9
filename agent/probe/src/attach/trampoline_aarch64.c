/* The jump displaces one instruction. It may replace a landing pad, since a page that was made writable is no longer
 * guarded by branch target identification. */
#include "attach/trampoline.h"

#if defined(__aarch64__)
#include <string.h>

enum { SCRATCH_REGISTER = 16 }; /* Any call may change it. */

static int64_t signed_field(uint32_t instruction, int lowest_bit, int bits)
{
    return (int64_t)((uint64_t)(instruction >> lowest_bit) << (64 - bits)) >> (64 - bits);
}

static uint32_t branch(const void *from, const void *target)
{
    return 0x14000000 | ((uint32_t)(((intptr_t)target - (intptr_t)from) >> 2) & 0x03ffffff);
}

/* Loads `value` into a register, and then runs `last`, which must leave. */
static size_t write_load(uint32_t *at, uint32_t target_register, uintptr_t value, uint32_t last)
{
    at[0] = 0x58000040 | target_register;
    at[1] = last;
    memcpy(at + 2, &value, sizeof value);
    return 2 * sizeof *at + sizeof value;
}

uint8_t *trampoline_site(void *function)
{
    return function;
}

const uint8_t *trampoline_jump_target(const uint8_t *site)
{
    uint32_t instruction = *(const uint32_t *)site;
    return (instruction & 0xfc000000) == 0x14000000 ? site + signed_field(instruction, 0, 26) * 4 : NULL;
}

void trampoline_write_jump(uint8_t *site, const void *target)
{
    *(volatile uint32_t *)site = branch(site, target);
}

size_t trampoline_write_far_jump(uint8_t *at, const void *target)
{
    return write_load((uint32_t *)at, SCRATCH_REGISTER, (uintptr_t)target, 0xd61f0000 | SCRATCH_REGISTER << 5);
}

size_t trampoline_write_bridge(uint8_t *at, const uint8_t *site)
{
    uint32_t instruction = *(const uint32_t *)site, *words = (uint32_t *)at, go_on = branch(words + 1, site + 4);
    if (trampoline_jump_target(site))
        return trampoline_write_far_jump(at, trampoline_jump_target(site));
    if ((instruction & 0x1f000000) == 0x10000000) { /* adr, adrp */
        int64_t distance = signed_field(instruction, 5, 19) * 4 + (instruction >> 29 & 3);
        uintptr_t place = (uintptr_t)site;
        uintptr_t value = instruction >> 31 ? (place & ~0xfffUL) + distance * 4096 : place + distance;
        return write_load(words, instruction & 31, value, go_on);
    }
    if ((instruction & 0xff000000) == 0x58000000) { /* ldr of a literal: first its address, then what is there. */
        uint32_t target = instruction & 31;
        const uint8_t *literal = site + signed_field(instruction, 5, 19) * 4;
        words[0] = 0x58000080 | target;
        words[1] = 0xf9400000 | target << 5 | target;
        words[2] = branch(words + 2, site + 4);
        memcpy(words + 4, &literal, sizeof literal);
        return 24;
    }
    words[0] = instruction;
    words[1] = go_on;
    if ((instruction & 0x7c000000) == 0x34000000) { /* cbz, cbnz, tbz, tbnz: taken, it now skips `go_on`. */
        int bits = instruction & 0x02000000 ? 14 : 19;
        words[0] = (instruction & ~(((1u << bits) - 1) << 5)) | 2 << 5;
        return 8 + trampoline_write_far_jump(at + 8, site + signed_field(instruction, 5, bits) * 4);
    }
    bool depends_on_place = (instruction & 0xfc000000) == 0x94000000 || /* bl */
                            (instruction & 0xff000000) == 0x54000000 || /* b.cond */
                            (instruction & 0x3b000000) == 0x18000000 || /* Other loads of literals. */
                            (instruction & 0xffe00000) == 0xd4200000;   /* Some debugger's breakpoint. */
    return depends_on_place ? 0 : 8;
}
#endif
