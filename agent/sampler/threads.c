#include "threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int threads_list(struct threads *threads)
{
    char path[32];
    int left_out = 0;
    snprintf(path, sizeof path, "/proc/%d/task", threads->pid);
    for (int index = 0; index < threads->count; index++)
        threads->all[index].is_listed = false;
    DIR *folder = opendir(path);
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        pid_t id = atoi(entry->d_name);
        int index = 0;
        while (index < threads->count && threads->all[index].id != id)
            index++;
        if (index < threads->count)
            threads->all[index].is_listed = true;
        else if (id && index < MAX_SAMPLED_THREADS)
            threads->all[threads->count++] = (struct thread){.id = id, .is_listed = true, .syscall_file = -1, .schedstat_file = -1, .slice = -1};
        else
            left_out += id != 0;
    }
    if (folder)
        closedir(folder);
    return left_out;
}

void threads_remove(struct threads *threads, struct thread *thread)
{
    perf_close(&thread->ring);
    if (thread->syscall_file >= 0)
        close(thread->syscall_file);
    if (thread->schedstat_file >= 0)
        close(thread->schedstat_file);
    *thread = threads->all[--threads->count];
}

static bool read_file(const struct threads *threads, const struct thread *thread, const char *name, int *file, char *text, size_t size_bytes)
{
    if (*file < 0) {
        char path[64];
        snprintf(path, sizeof path, "/proc/%d/task/%d/%s", threads->pid, thread->id, name);
        *file = open(path, O_RDONLY | O_CLOEXEC);
    }
    ssize_t length = *file < 0 ? 0 : pread(*file, text, size_bytes - 1, 0);
    text[length > 0 ? length - 1 : 0] = 0;
    return length > 0;
}

void thread_tell_name(const struct threads *threads, struct thread *thread, struct output *output)
{
    char name[sizeof thread->name + 1];
    int file = -1;
    if (read_file(threads, thread, "comm", &file, name, sizeof name) && strcmp(name, thread->name) != 0) {
        memcpy(thread->name, name, sizeof thread->name);
        output_thread(output, (uint32_t)thread->id, name);
    }
    if (file >= 0)
        close(file);
}

static enum state state_in(long call)
{
    switch (call) {
    case SYS_futex: case SYS_flock: case SYS_semop: case SYS_semtimedop:
        return WAITS_FOR_LOCK;
    case SYS_nanosleep: case SYS_clock_nanosleep:
        return WAITS_FOR_TIMER;
    case -1: /* In a page fault. */
    case SYS_read: case SYS_write: case SYS_readv: case SYS_writev: case SYS_pread64: case SYS_pwrite64: case SYS_preadv:
    case SYS_pwritev: case SYS_openat: case SYS_close: case SYS_fsync: case SYS_fdatasync: case SYS_msync: case SYS_getdents64:
        return WAITS_FOR_FILE;
#ifdef SYS_poll
    case SYS_poll: case SYS_select: case SYS_epoll_wait:
#endif
    case SYS_ppoll: case SYS_pselect6: case SYS_epoll_pwait: case SYS_recvmsg: case SYS_recvfrom:
        return WAITS_FOR_INPUT;
    case SYS_ioctl:
        return WAITS_FOR_DEVICE;
    }
    return WAITS_OTHERWISE;
}

/* The file has "running", or the system call's number and arguments, and then `sp` and `pc`. See proc(5). */
enum activity thread_activity(const struct threads *threads, struct thread *thread, enum state *state, struct snapshot *snapshot)
{
    char text[256], *at;
    if (!read_file(threads, thread, "syscall", &thread->syscall_file, text, sizeof text))
        return UNKNOWN_ACTIVITY;
    if (text[0] == 'r')
        return IS_RUNNABLE;
    long call = strtol(text, &at, 10);
    for (*snapshot = (struct snapshot){0}; *at == ' ';) {
        snapshot->sp = snapshot->pc;
        snapshot->pc = strtoull(at, &at, 16);
    }
    *state = state_in(call);
    return snapshot->pc ? IS_ASLEEP : UNKNOWN_ACTIVITY;
}

bool thread_schedule(const struct threads *threads, struct thread *thread, int64_t *cpu_ns, int64_t *slice)
{
    char text[96];
    return read_file(threads, thread, "schedstat", &thread->schedstat_file, text, sizeof text) &&
           sscanf(text, "%" SCNd64 " %*s %" SCNd64, cpu_ns, slice) == 2 && *slice;
}
