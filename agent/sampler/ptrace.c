#include "ptrace.h"

#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

enum { RESTART_UNLESS_HANDLED = 514 }; /* The kernel's ERESTARTNOHAND. */

/* Only looks, since the exit status of the agent's own child is not ours to take. */
static bool await_stop(pid_t process, pid_t thread, int *signal)
{
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)thread, &info, WSTOPPED | WEXITED | WNOWAIT | __WALL) != 0) {
        /* It ran exec, and so took over the process's id. */
        if (thread != process && ptrace(PTRACE_INTERRUPT, process, 0, 0) == 0 && await_stop(process, process, signal))
            ptrace(PTRACE_DETACH, process, 0, *signal);
        return false;
    }
    if (info.si_code != CLD_TRAPPED && thread != process)
        waitid(P_PID, (id_t)thread, &info, WEXITED | WNOHANG | __WALL);
    *signal = info.si_status >> 8 ? 0 : info.si_status; /* One that came first, and is still to be delivered. */
    return info.si_code == CLD_TRAPPED;
}

static bool read_registers(pid_t thread, struct snapshot *snapshot, int signal)
{
    struct user_regs_struct all;
#if defined(__x86_64__)
    if (ptrace(PTRACE_GETREGS, thread, 0, &all) != 0)
        return false;
    const uint64_t ordered[] = {all.rax, all.rbx, all.rcx, all.rdx, all.rsi, all.rdi, all.rbp, all.rsp, all.rip,
                                all.r8,  all.r9,  all.r10, all.r11, all.r12, all.r13, all.r14, all.r15};
    memcpy(snapshot->registers, ordered, sizeof ordered);
    /* The thread had just gone to sleep in a call that the kernel does not restart by itself, such as epoll_wait. */
    if (!signal && (int64_t)all.orig_rax >= 0 && (int64_t)all.rax == -EINTR)
        ptrace(PTRACE_POKEUSER, thread, offsetof(struct user_regs_struct, rax), -(long)RESTART_UNLESS_HANDLED);
#else
    if (ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &(struct iovec){&all, sizeof all}) != 0)
        return false;
    memcpy(snapshot->registers, &all, sizeof snapshot->registers);
#endif
    snapshot->pc = snapshot->registers[PERF_PC];
    snapshot->sp = snapshot->registers[PERF_SP];
    return snapshot->has_registers = true;
}

int ptrace_stop(pid_t process, pid_t thread, struct snapshot *snapshot, int *signal)
{
    if (ptrace(PTRACE_SEIZE, thread, 0, 0) != 0)
        return errno;
    ptrace(PTRACE_INTERRUPT, thread, 0, 0);
    if (!await_stop(process, thread, signal))
        return ESRCH;
    if (read_registers(thread, snapshot, *signal))
        return 0;
    ptrace_resume(process, thread, *signal);
    return ESRCH;
}

void ptrace_resume(pid_t process, pid_t thread, int signal)
{
    /* It was killed meanwhile, and must be seen out, or its process could never end. */
    if (ptrace(PTRACE_DETACH, thread, 0, signal) != 0)
        await_stop(process, thread, &signal);
}
