#include "core/cpu_usage.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { OFF_CPU_BETWEEN_READINGS_NS = 2000000 };

/* The latest reading of `queued_ns`, which costs several microseconds. */
static THREAD_STATE struct queued_reading {
    int64_t off_cpu_ns, queued_ns;
} latest_reading;

static int64_t read_queued_ns(void)
{
    char text[96] = "";
    long long cpu_ns = 0, queued_ns = 0, slices = 0;
    int file = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (file >= 0 && read(file, text, sizeof text - 1) > 0)
        sscanf(text, "%lld %lld %lld", &cpu_ns, &queued_ns, &slices);
    if (file >= 0)
        close(file);
    return slices ? queued_ns : -1;
}

struct cpu_usage cpu_usage_read(struct thread *thread, uint64_t ticks)
{
    struct queued_reading *last = thread ? IN_THREAD(thread, latest_reading) : &(struct queued_reading){0};
    struct rusage counts = {0};
    getrusage(RUSAGE_THREAD, &counts);
    int64_t cpu_ns = (int64_t)clock_ns(CLOCK_THREAD_CPUTIME_ID), off_cpu_ns = clock_ticks_to_ns(ticks) - cpu_ns;
    if (!last->off_cpu_ns || (uint64_t)(off_cpu_ns - last->off_cpu_ns + OFF_CPU_BETWEEN_READINGS_NS) > 2 * OFF_CPU_BETWEEN_READINGS_NS)
        *last = (struct queued_reading){off_cpu_ns, read_queued_ns()};
    uint32_t id = current_thread ? current_thread->id : (uint32_t)syscall(SYS_gettid);
    return (struct cpu_usage){ticks, id, cpu_ns, last->queued_ns, counts.ru_nvcsw, counts.ru_nivcsw};
}
