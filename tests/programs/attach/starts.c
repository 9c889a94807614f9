/* Diverts functions that begin in each way that the probe knows, and some that it does not. Each takes 0 or 1. Prints
 * the names of those that were left alone. */
#include <stdio.h>
#include <stdlib.h>

#include "attach/trampoline_aarch64.c"
#include "attach/trampoline_x86_64.c"
#include "attach/detour.c"

#if defined(__x86_64__)
#define FUNCTIONS(F) \
    F(pushes, "push %rbp; mov %rsp, %rbp; push %rbx; push %r12; lea 3(%rdi), %eax; pop %r12; pop %rbx; pop %rbp; ret") \
    F(landing_pad, "endbr64; sub $0x1008, %rsp; lea 4(%rdi), %eax; add $0x1008, %rsp; ret") \
    F(relative_load, "mov number(%rip), %rax; add %rdi, %rax; ret") \
    F(relative_with_constant, "cmpl $41, number(%rip); sete %al; movzbl %al, %eax; add %edi, %eax; ret") \
    F(indexed, "lea 0x1234(,%rdi,8), %rax; ret") \
    F(thread_local, "mov %fs:0, %rax; cmp (%rax), %rax; sete %al; movzbl %al, %eax; ret") \
    F(wide_constant, "movabs $0x100000005, %rax; shr $30, %rax; ret") \
    F(short_branch, "test %edi, %edi; je 1f; mov $7, %eax; ret; 1: mov $8, %eax; ret") \
    F(long_branch, "test %edi, %edi; jne 1f; mov $7, %eax; ret; .skip 200; 1: mov $8, %eax; ret") \
    F(calls, "push %rax; call plus_one; pop %rcx; inc %eax; ret") \
    F(jumps, "jmp 1f; .balign 16; 1: jmp plus_one") \
    F(jumps_by_pointer, "jmp *pointer(%rip)") \
    F(tiny, "mov %edi, %eax; ret; .balign 16") \
    F(refused_crowded, "mov %edi, %eax; ret; push %rbp; mov %rsp, %rbp") \
    F(refused_loop, "1: dec %edi; jns 1b; mov %edi, %eax; ret") \
    F(refused_unknown, "cld; mov $9, %eax; ret")
#define PLUS_ONE "lea 1(%rdi), %eax; ret"
#else
#define FUNCTIONS(F) \
    F(pushes, "stp x29, x30, [sp, #-16]!; add x0, x0, 3; ldp x29, x30, [sp], #16; ret") \
    F(landing_pad, "hint #34; add x0, x0, 4; ret") \
    F(signed_return, "hint #25; add x0, x0, 5; hint #29; ret") \
    F(page, "adrp x1, number; ldr x1, [x1, #:lo12:number]; add x0, x0, x1; ret") \
    F(address, "adr x1, 1f; ldr x1, [x1]; add x0, x0, x1; ret; 1: .xword 17") \
    F(literal, "ldr x1, 1f; add x0, x0, x1; ret; .balign 8; 1: .xword 19") \
    F(zero_branch, "cbz w0, 1f; mov x0, 7; ret; 1: mov x0, 8; ret") \
    F(bit_branch, "tbnz w0, 0, 1f; mov x0, 7; ret; 1: mov x0, 8; ret") \
    F(jumps, "b plus_one") \
    F(refused_unknown, "b.al 1f; 1: mov x0, 9; ret")
#define PLUS_ONE "add x0, x0, 1; ret"
#endif

#define DEFINE(name, code) \
    int start_##name(long); \
    __asm__(".text; .balign 16; start_" #name ": " code);
#define LIST(name, code) {#name, start_##name},

__asm__(".data; .balign 8; number: .quad 41; pointer: .quad plus_one; .text; .balign 16; plus_one: " PLUS_ONE);
FUNCTIONS(DEFINE)

static int (*bridge)(long);

static int wrapper(long argument)
{
    return 1000 + bridge(argument);
}

int main(void)
{
    struct { const char *name; int (*volatile call)(long); } functions[] = {FUNCTIONS(LIST)};
    for (size_t index = 0; index < COUNT_OF(functions); index++) {
        int (*function)(long) = functions[index].call, before[] = {function(0), function(1)};
        bridge = detour_plan(function, wrapper);
        bool is_planned_well = !bridge || (!detour_would_split((uintptr_t)trampoline_site(function)) &&
                                           detour_would_split((uintptr_t)trampoline_site(function) + 1));
        if (!bridge)
            puts(functions[index].name);
        int added = bridge ? 1000 : 0;
        if (!is_planned_well || detour_commit() != 0 || detour_is_done(function) != (bridge != NULL) ||
            function(0) != before[0] + added || function(1) != before[1] + added)
            return fprintf(stderr, "%s went wrong\n", functions[index].name), 1;
    }
}
