/* cost SECONDS CALLS_A_SECOND: the median time of a trivial GL call, and beside it of two reads of each clock.
 * Each is timed in a burst in every frame. */
#include "base/clock.h"
#include "common.h"

enum { BURST = 10000, MAX_FRAMES = 1 << 16 };
enum { CALL, COUNTER, MONOTONIC, KINDS };

static int compare(const void *one, const void *other)
{
    return (*(const float *)one > *(const float *)other) - (*(const float *)one < *(const float *)other);
}

#define TIME(kind, count, ...)                                   \
    do {                                                         \
        int64_t before_ns = now_ns();                            \
        for (int done = 0; done < (count); done++) {             \
            __VA_ARGS__;                                         \
        }                                                        \
        each_ns[kind][frames] = (float)(now_ns() - before_ns) / (count); \
    } while (0)

int main(int count, char **arguments)
{
    static float each_ns[KINDS][MAX_FRAMES];
    double seconds = atof(arguments[1]), rate = atof(arguments[2]);
    volatile uint64_t sink;
    int frames = 0;
    open_gl(COMPATIBILITY, 16, 16);
    for (int64_t start_ns = now_ns(); frames < MAX_FRAMES && now_ns() - start_ns < seconds * 1e9; frames++) {
        TIME(CALL, BURST, glDepthMask(GL_TRUE));
        TIME(COUNTER, BURST / 10, sink = clock_counter(); sink = clock_counter());
        TIME(MONOTONIC, BURST / 10, sink = clock_ns(CLOCK_MONOTONIC); sink = clock_ns(CLOCK_MONOTONIC));
        int64_t early_ns = start_ns + (int64_t)((frames + 1) * 1e9 * BURST / rate) - now_ns();
        if (early_ns > 100000)
            usleep(early_ns / 1000);
        swap();
    }
    for (int kind = 0; kind < KINDS; kind++)
        qsort(each_ns[kind], frames, sizeof(float), compare);
    printf("{\"call_ns\": %.2f, \"cpu-counter\": %.2f, \"clock_gettime\": %.2f, \"calls\": %lld}\n",
           each_ns[CALL][frames / 2], each_ns[COUNTER][frames / 2], each_ns[MONOTONIC][frames / 2],
           (long long)frames * BURST);
}
