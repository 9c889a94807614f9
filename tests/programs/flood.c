/* flood FRAMES CALLS [CALLS_A_SECOND [SPIKE_FRAME]]: frames of that many calls, swap included, at most at that rate.
 * The spike takes 50 ms more. At the end it prints the median time of a call in a frame, and the rate reached. */
#include "common.h"

static int compare(const void *one, const void *other)
{
    return (*(const float *)one > *(const float *)other) - (*(const float *)one < *(const float *)other);
}

int main(int count, char **arguments)
{
    CHECK(count >= 3);
    long frames = atol(arguments[1]), calls = atol(arguments[2]), spike = count > 4 ? atol(arguments[4]) : -1;
    double rate = count > 3 ? atof(arguments[3]) : 0;
    enum { SAMPLES = 1 << 16 };
    static float call_ns[SAMPLES];
    open_gl(COMPATIBILITY, 16, 16);

    int64_t start_ns = now_ns();
    for (long frame = 0; frame < frames; frame++) {
        int64_t before_ns = now_ns();
        for (long call = 1; call < calls; call++) {
            switch (call & 3) {
            case 0: glDepthMask(GL_TRUE); break;
            case 1: glDepthFunc(GL_LESS); break;
            case 2: glFrontFace(GL_CCW); break;
            case 3: glCullFace(GL_BACK); break;
            }
        }
        call_ns[frame % SAMPLES] = (float)(now_ns() - before_ns) / (calls > 1 ? calls - 1 : 1);
        if (frame == spike) {
            spin_ns(50000000);
            start_ns += 50000000;
        }
        int64_t early_ns = rate ? start_ns + (int64_t)((frame + 1) * 1e9 * calls / rate) - now_ns() : 0;
        if (early_ns > 200000)
            usleep(early_ns / 1000);
        swap();
    }
    double seconds = (now_ns() - start_ns) / 1e9;
    long samples = frames < SAMPLES ? frames : SAMPLES;
    qsort(call_ns, samples, sizeof *call_ns, compare);
    printf("{\"call_ns\": %.2f, \"calls_per_second\": %.0f}\n", call_ns[samples / 2], frames * calls / seconds);
}
