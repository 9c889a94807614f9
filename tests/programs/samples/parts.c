/* Frames that work, sleep, run in GL, block in GL and wait for a lock. It prints the mean of each.
 * It needs inside/slow_driver.c preloaded. */
#include <pthread.h>

#include "common.h"

enum { FRAMES = 30 };

#define TIME(running_ns, off_cpu_ns, ...)                      \
    do {                                                       \
        int64_t start_ns = now_ns(), start_cpu_ns = cpu_ns();  \
        __VA_ARGS__;                                           \
        int64_t ran_ns = cpu_ns() - start_cpu_ns;              \
        running_ns += ran_ns;                                  \
        off_cpu_ns += now_ns() - start_ns - ran_ns;            \
    } while (0)

static pthread_barrier_t barrier;

static int64_t cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000ll + now.tv_nsec;
}

static void *hold_up(void *unused)
{
    for (;; pthread_barrier_wait(&barrier)) {
        pthread_barrier_wait(&barrier);
        usleep(4000);
    }
}

int main(void)
{
    pthread_t other;
    int64_t application_ns = 0, gl_ns = 0, sleep_ns = 0, gl_wait_ns = 0;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&other, NULL, hold_up, NULL);
    open_gl(COMPATIBILITY, 8, 8);
    swap();
    for (int frame = 0; frame < FRAMES; frame++, swap()) {
        TIME(application_ns, sleep_ns, for (int64_t end_ns = cpu_ns() + 5000000; cpu_ns() < end_ns;) {} usleep(3000));
        TIME(gl_ns, gl_wait_ns, glLineWidth(4000); glPointSize(6000));
        TIME(application_ns, sleep_ns, pthread_barrier_wait(&barrier); pthread_barrier_wait(&barrier));
    }
    printf("{\"application_ns\": %ld, \"sleep_ns\": %ld, \"gl_ns\": %ld, \"gl_wait_ns\": %ld}\n",
           application_ns / FRAMES, sleep_ns / FRAMES, gl_ns / FRAMES, gl_wait_ns / FRAMES);
}
