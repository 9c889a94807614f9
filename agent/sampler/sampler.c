/* Samples the stacks of one process, on a thread of the agent. It is the agent, as the program's parent, whom the kernel
 * lets read the program where it refuses other processes. glprof_agent/sampling/native.py calls this. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "ptrace.h"
#include "python.h"
#include "threads.h"
#include "unwind.h"

enum method { METHOD_PERF_WITH_KERNEL, METHOD_PERF, METHOD_PTRACE };
enum { MAX_WATCHED = 16, LARGE_RINGS = 4, LARGE_RING_BYTES = 1 << 20, RING_BYTES = 256 << 10 };
enum { LIST_EVERY_NS = 10000000, NAMES_EVERY_NS = 250000000, MODULES_EVERY_NS = 2000000000, RECENT_NS = 2000000 };

/* What the agent reads as it goes. */
struct status {
    uint64_t lost;
    uint32_t threads_left_out, is_full, is_unreadable, is_untraceable, unread_python_minor;
};

struct sampler {
    enum method method;
    struct perf_settings settings;
    pthread_t worker;
    atomic_bool is_stopping;
    _Atomic pid_t watched[MAX_WATCHED]; /* The threads whose waits are sampled too. */
    struct status status;
    struct output output;

    struct threads threads;
    struct thread *thread; /* The one at hand. */
    struct memory memory;
    struct modules modules;
    struct unwinder unwinder;
    struct python python;
    uint8_t stack[STACK_COPY_BYTES];
};

static int64_t now_ns(void)
{
    return (int64_t)clock_ns(CLOCK_MONOTONIC);
}

static void read_python(struct sampler *sampler)
{
    memory_forget(&sampler->memory);
    python_read(&sampler->python, sampler->thread->id, &sampler->output);
}

static void copy_stack(struct sampler *sampler, struct snapshot *snapshot)
{
    ssize_t size_bytes = pread(sampler->memory.file, sampler->stack, sizeof sampler->stack, (off_t)snapshot->sp);
    snapshot->stack = sampler->stack;
    snapshot->stack_bytes = size_bytes > 0 ? (size_t)size_bytes : 0;
    snapshot->is_recent = true;
}

/* Python's frames, which `read_python` has read, take the place of the interpreter's. */
static void store(struct sampler *sampler, struct sample *sample, const struct snapshot *snapshot)
{
    struct unwinder *unwinder = &sampler->unwinder;
    const struct python *python = &sampler->python;
    sample->truncated = !unwind(unwinder, sampler->thread->id, snapshot);
    const struct mapping *interpreter = python->depth ? modules_find(&sampler->modules, python->code_address) : NULL;
    uint32_t locations[MAX_DEPTH + MAX_PYTHON_DEPTH];
    int count = 0, next = 0;
    while (next < python->depth && python->frames[next].anchor < snapshot->sp)
        next++; /* Called since the snapshot. */
    for (const struct native_frame *frame = unwinder->frames; frame < unwinder->frames + unwinder->depth; frame++) {
        while (next < python->depth && python->frames[next].anchor < frame->top && frame->top != UINT64_MAX)
            locations[count++] = python->frames[next++].location;
        if (!interpreter || frame->mapping->module != interpreter->module)
            locations[count++] = modules_location(frame->mapping, frame->pc, &sampler->output);
    }
    while (next < python->depth)
        locations[count++] = python->frames[next++].location;
    for (uint32_t node; count > 0 && (node = output_node(&sampler->output, sample->node, locations[count - 1])); count--)
        sample->node = node;
    sample->truncated |= count > 0;
    sample->thread = (uint32_t)sampler->thread->id;
    output_sample(&sampler->output, sample);
    if (!sampler->thread->name[0])
        thread_tell_name(&sampler->threads, sampler->thread, &sampler->output);
    sampler->thread->is_sampled = true;
}

static void take_from_perf(void *data, int64_t time_ns, struct snapshot *snapshot)
{
    struct sampler *sampler = data;
    snapshot->is_recent = now_ns() - time_ns < RECENT_NS;
    read_python(sampler);
    store(sampler, &(struct sample){.time_ns = time_ns, .weight_ns = sampler->settings.period_ns}, snapshot);
}

/* A thread that is runnable may only be waiting for a CPU, so its sample weighs what it has run since the last. */
static void take_by_ptrace(struct sampler *sampler, int64_t elapsed_ns)
{
    struct thread *thread = sampler->thread;
    struct snapshot snapshot = {0};
    int signal = 0, error = ptrace_stop(sampler->threads.pid, thread->id, &snapshot, &signal);
    sampler->status.is_untraceable |= error == EPERM && thread->id == sampler->threads.pid;
    if (error)
        return;
    struct sample sample = {.time_ns = now_ns(), .weight_ns = elapsed_ns};
    copy_stack(sampler, &snapshot);
    read_python(sampler);
    ptrace_resume(sampler->threads.pid, thread->id, signal);
    int64_t cpu_ns, slice;
    if (thread_schedule(&sampler->threads, thread, &cpu_ns, &slice)) {
        /* Time that it ran unseen is carried for a few samples, and no longer, or it would go to the wrong function. */
        int64_t owed_ns = thread->cpu_ns ? cpu_ns - thread->cpu_ns : elapsed_ns;
        owed_ns = owed_ns < 4 * elapsed_ns ? owed_ns : 4 * elapsed_ns;
        sample.weight_ns = owed_ns < elapsed_ns ? owed_ns : elapsed_ns;
        thread->cpu_ns = cpu_ns - (owed_ns - sample.weight_ns);
    }
    if (sample.weight_ns > 0)
        store(sampler, &sample, &snapshot);
}

/* One sleep has one stack, so it is unwound once. */
static void take_waiting(struct sampler *sampler, int64_t elapsed_ns, enum state state, struct snapshot *snapshot, int64_t slice)
{
    struct thread *thread = sampler->thread;
    int64_t cpu_ns, slice_after = slice;
    thread->last_wait.time_ns = now_ns();
    thread->last_wait.weight_ns = elapsed_ns;
    if (slice && slice == thread->slice)
        return output_sample(&sampler->output, &thread->last_wait);
    copy_stack(sampler, snapshot);
    read_python(sampler);
    thread_schedule(&sampler->threads, thread, &cpu_ns, &slice_after);
    if (slice_after != slice)
        return; /* It woke meanwhile. */
    thread->slice = slice;
    thread->last_wait = (struct sample){thread->last_wait.time_ns, sampler->settings.period_ns, .state = state};
    store(sampler, &thread->last_wait, snapshot);
}

static void look_at(struct sampler *sampler, int64_t elapsed_ns)
{
    struct thread *thread = sampler->thread;
    bool is_watched = false;
    for (int index = 0; index < MAX_WATCHED; index++)
        is_watched |= sampler->watched[index] == thread->id;
    if (!is_watched && sampler->method != METHOD_PTRACE)
        return;
    enum state state;
    struct snapshot snapshot;
    int64_t cpu_ns, slice = 0;
    if (is_watched)
        thread_schedule(&sampler->threads, thread, &cpu_ns, &slice);
    enum activity activity = thread_activity(&sampler->threads, thread, &state, &snapshot);
    if (activity == IS_ASLEEP && is_watched)
        take_waiting(sampler, elapsed_ns, state, &snapshot, slice);
    else if (activity == IS_RUNNABLE && sampler->method == METHOD_PTRACE)
        take_by_ptrace(sampler, elapsed_ns);
}

static void read_rings(struct sampler *sampler)
{
    for (sampler->thread = sampler->threads.all; sampler->thread < sampler->threads.all + sampler->threads.count; sampler->thread++)
        sampler->output.lost += perf_read(&sampler->thread->ring, take_from_perf, sampler);
}

static void follow_threads(struct sampler *sampler)
{
    struct threads *threads = &sampler->threads;
    int known = threads->count, left_out = threads_list(threads);
    for (int index = known; index < threads->count && sampler->method != METHOD_PTRACE; index++) {
        struct thread *thread = &threads->all[index];
        int error = perf_open(&thread->ring, thread->id, &sampler->settings, index < LARGE_RINGS ? LARGE_RING_BYTES : RING_BYTES);
        sampler->status.threads_left_out += error && error != ESRCH;
    }
    if ((uint32_t)left_out > sampler->status.threads_left_out)
        sampler->status.threads_left_out = (uint32_t)left_out;
    read_rings(sampler);
    for (int index = threads->count; index-- > 0;)
        if (!threads->all[index].is_listed)
            threads_remove(threads, &threads->all[index]);
}

/* Python's frames are read after the kernel's snapshot, so as soon after it as can be. */
static void sleep_until(struct sampler *sampler, int64_t due_ns)
{
    for (int64_t left_ns; (left_ns = due_ns - now_ns()) > 0;) {
        struct pollfd files[MAX_SAMPLED_THREADS];
        int count = sampler->settings.wakes_at_once ? sampler->threads.count : 0;
        for (int index = 0; index < count; index++)
            files[index] = (struct pollfd){sampler->threads.all[index].ring.page ? sampler->threads.all[index].ring.file : -1, POLLIN, 0};
        if (ppoll(files, (nfds_t)count, &(struct timespec){left_ns / 1000000000, left_ns % 1000000000}, NULL) <= 0)
            continue;
        read_rings(sampler);
        for (int index = 0; index < count; index++)
            if (files[index].revents & POLLHUP)
                perf_close(&sampler->threads.all[index].ring);
    }
}

static bool prepare(struct sampler *sampler)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", sampler->threads.pid);
    sampler->memory.file = open(path, O_RDONLY | O_CLOEXEC);
    sampler->status.is_unreadable = sampler->memory.file < 0 && errno == EACCES;
    if (!modules_open(&sampler->modules, sampler->threads.pid) || !unwinder_open(&sampler->unwinder, &sampler->modules, &sampler->memory))
        return false;
    if (sampler->unwinder.word_bytes == 8 && sampler->memory.file >= 0)
        python_find(&sampler->python, &sampler->modules, &sampler->memory);
    sampler->status.unread_python_minor = sampler->python.runtime ? 0 : (uint32_t)sampler->python.minor;
    sampler->settings.wakes_at_once = sampler->python.runtime && sampler->method != METHOD_PTRACE;
    return true;
}

static void *run(void *data)
{
    struct sampler *sampler = data;
    struct threads *threads = &sampler->threads;
    prctl(PR_SET_NAME, "glprof sampler");
    int64_t period_ns = sampler->settings.period_ns, looked_ns = now_ns(), due_ns = looked_ns, listed_ns = 0, named_ns = 0;
    for (bool is_ready = prepare(sampler); is_ready && !sampler->is_stopping; sleep_until(sampler, due_ns)) {
        int64_t time_ns = now_ns(), elapsed_ns = time_ns - looked_ns;
        /* On time, a sample weighs exactly one period, which stores in no room at all. */
        elapsed_ns = elapsed_ns < period_ns * 3 / 2 ? period_ns : elapsed_ns / period_ns * period_ns;
        looked_ns = time_ns;
        due_ns += period_ns * ((time_ns - due_ns) / period_ns + 1);
        for (sampler->thread = threads->all; sampler->thread < threads->all + threads->count; sampler->thread++)
            look_at(sampler, elapsed_ns);
        read_rings(sampler);
        if (time_ns - listed_ns >= LIST_EVERY_NS) {
            listed_ns = time_ns;
            follow_threads(sampler);
            modules_refresh(&sampler->modules, MODULES_EVERY_NS);
        }
        for (int index = 0; time_ns - named_ns >= NAMES_EVERY_NS && index < threads->count; threads->all[index++].is_sampled = false)
            if (threads->all[index].is_sampled)
                thread_tell_name(threads, &threads->all[index], &sampler->output);
        named_ns = time_ns - named_ns >= NAMES_EVERY_NS ? time_ns : named_ns;
    }
    read_rings(sampler);
    while (threads->count)
        threads_remove(threads, threads->all);
    python_close(&sampler->python);
    unwinder_close(&sampler->unwinder);
    modules_close(&sampler->modules);
    if (sampler->memory.file >= 0)
        close(sampler->memory.file);
    return NULL;
}

EXPORT bool glprof_sampler_load_libdw(void)
{
    return libdw_load();
}

/* Tries perf events on this process. Returns 0 or an errno. */
EXPORT int glprof_sampler_try_perf(bool includes_kernel)
{
    struct perf_ring ring = {0};
    int error = perf_open(&ring, 0, &(struct perf_settings){1000000000, includes_kernel, false}, RING_BYTES);
    perf_close(&ring);
    return error;
}

/* Null if there is no memory or thread to be had. */
EXPORT struct sampler *glprof_sampler_start(pid_t pid, enum method method, int64_t period_ns)
{
    struct sampler *sampler = calloc(1, sizeof *sampler);
    if (!sampler)
        return NULL;
    sampler->method = method;
    sampler->settings = (struct perf_settings){period_ns, method == METHOD_PERF_WITH_KERNEL, false};
    sampler->threads.pid = pid;
    pthread_mutex_init(&sampler->output.lock, NULL);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&sampler->worker, NULL, run, sampler);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        free(sampler);
    return error ? NULL : sampler;
}

EXPORT void glprof_sampler_watch(struct sampler *sampler, const pid_t *threads, int count)
{
    for (int index = 0; index < MAX_WATCHED; index++)
        sampler->watched[index] = index < count ? threads[index] : 0;
}

/* The caller frees what it returns. */
EXPORT void *glprof_sampler_take(struct sampler *sampler, enum stream stream, size_t *size_bytes)
{
    return output_take(&sampler->output, stream, size_bytes);
}

EXPORT void glprof_sampler_status(struct sampler *sampler, struct status *status)
{
    *status = sampler->status;
    status->lost = atomic_exchange(&sampler->output.lost, 0);
    status->is_full = sampler->output.is_full;
}

/* What it has found can still be taken. */
EXPORT void glprof_sampler_stop(struct sampler *sampler)
{
    if (!atomic_exchange(&sampler->is_stopping, true))
        pthread_join(sampler->worker, NULL);
}

EXPORT void glprof_sampler_free(struct sampler *sampler)
{
    glprof_sampler_stop(sampler);
    output_free(&sampler->output);
    free(sampler);
}
