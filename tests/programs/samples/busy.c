/* A fixed amount of work in frames, a few calls deep. It prints the median time of a frame's work. */
#include "common.h"

enum { FRAMES = 250, WARM_UP_FRAMES = 100, VALUES = 60000 };

static int by_value(const void *one, const void *other)
{
    return (*(const int64_t *)one > *(const int64_t *)other) - (*(const int64_t *)one < *(const int64_t *)other);
}

int main(void)
{
    static int64_t values[VALUES], times_ns[FRAMES];
    open_gl(COMPATIBILITY, 8, 8);
    for (int frame = 0; frame < FRAMES; frame++, swap()) {
        int64_t start_ns = now_ns();
        for (int index = 0; index < VALUES; index++)
            values[index] = index * 2654435761u;
        qsort(values, VALUES, sizeof *values, by_value);
        qsort(values, VALUES, sizeof *values, by_value);
        times_ns[frame] = now_ns() - start_ns;
    }
    qsort(times_ns + WARM_UP_FRAMES, FRAMES - WARM_UP_FRAMES, sizeof *times_ns, by_value);
    printf("{\"work_ns\": %ld}\n", times_ns[(FRAMES + WARM_UP_FRAMES) / 2]);
}
