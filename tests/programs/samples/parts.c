/* Frames that work, sleep, run in GL, block in GL and wait for a lock. It prints the mean of each.
 * It needs inside/slow_driver.c preloaded. */
#include <pthread.h>

#include "common.h"

enum { FRAMES = 30 };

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
    int64_t gl_ns = 0;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&other, NULL, hold_up, NULL);
    open_gl(COMPATIBILITY, 8, 8);
    swap();
    for (int frame = 0; frame < FRAMES; frame++, swap()) {
        for (int64_t end_ns = cpu_ns() + 5000000; cpu_ns() < end_ns;) {}
        usleep(3000);
        gl_ns -= cpu_ns();
        glLineWidth(4000);
        gl_ns += cpu_ns();
        glPointSize(6000);
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
    }
    printf("{\"application_ns\": 5000000, \"sleep_ns\": 7000000, \"gl_ns\": %ld, \"gl_wait_ns\": 6000000}\n", gl_ns / FRAMES);
}
