#include "schedule.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "clock.h"
#include "thread.h"

enum { OFF_CPU_BETWEEN_READINGS_NS = 2000000 };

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

struct usage schedule_usage(struct schedule_reading *last, uint64_t ticks)
{
    struct rusage counts = {0};
    getrusage(RUSAGE_THREAD, &counts);
    int64_t cpu_ns = (int64_t)clock_ns(CLOCK_THREAD_CPUTIME_ID), off_cpu_ns = clock_ticks_to_ns(ticks) - cpu_ns;
    if (!last->off_cpu_ns || (uint64_t)(off_cpu_ns - last->off_cpu_ns + OFF_CPU_BETWEEN_READINGS_NS) > 2 * OFF_CPU_BETWEEN_READINGS_NS)
        *last = (struct schedule_reading){off_cpu_ns, read_queued_ns()};
    uint32_t thread = current_thread ? current_thread->id : (uint32_t)syscall(SYS_gettid);
    return (struct usage){ticks, thread, cpu_ns, last->queued_ns, counts.ru_nvcsw, counts.ru_nivcsw};
}
