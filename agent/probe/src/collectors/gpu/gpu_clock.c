#include "collectors/gpu/gpu_clock.h"

#include "gl/internal_calls.h"

enum { RESOLUTION_READS = 16, REFITS_PER_SECOND = 10 };
/* Intel's crocus claims 64 bits and has 36. Those span a minute, which is all that is needed of any counter. */
enum { LEAST_BITS = 30, MOST_BITS = 36 };

static uint64_t read_counter(const struct context *context)
{
    int64_t reading = 0;
    bool is_es_2 = context->can.is_es && context->can.version < 30;
    (is_es_2 ? INTERNAL_GL(glGetInteger64vEXT) : INTERNAL_GL(glGetInteger64v))(GL_TIMESTAMP, &reading);
    return (uint64_t)reading;
}

/* The shortest way round a counter of that width. */
static int64_t difference(const struct gpu_clock *clock, uint64_t later, uint64_t earlier)
{
    return (int64_t)((later - earlier) << (64 - clock->bits)) >> (64 - clock->bits);
}

int gpu_clock_bits(const struct context *context, uint32_t target)
{
    int32_t bits = 0;
    if (context->can.has_timers)
        (context->can.is_es ? INTERNAL_GL(glGetQueryivEXT) : INTERNAL_GL(glGetQueryiv))(target, GL_QUERY_COUNTER_BITS, &bits);
    return bits < LEAST_BITS ? 0 : bits > MOST_BITS ? MOST_BITS : bits;
}

void gpu_clock_start(struct gpu_clock *clock, const struct context *context)
{
    *clock = (struct gpu_clock){.bits = gpu_clock_bits(context, GL_TIMESTAMP)};
    if (!clock->bits)
        return;
    uint64_t last = read_counter(context);
    for (int read = 0; read < RESOLUTION_READS; read++) {
        uint64_t reading = read_counter(context);
        int64_t step = difference(clock, reading, last);
        if (step > 0 && (!clock->resolution_ns || (uint64_t)step < clock->resolution_ns))
            clock->resolution_ns = (uint64_t)step;
        last = reading;
    }
    if (!last && !clock->resolution_ns)
        *clock = (struct gpu_clock){.stands_still = true};
    gpu_clock_refit(clock, context, true);
}

static uint64_t expected_reading(const struct gpu_clock *clock, uint64_t ticks)
{
    return clock->reading + (uint64_t)(int64_t)((double)(int64_t)(ticks - clock->ticks) / clock->ticks_per_count);
}

void gpu_clock_refit(struct gpu_clock *clock, const struct context *context, bool from_scratch)
{
    uint64_t second = clock_ticks_per_second;
    if (!clock->bits || (!from_scratch && clock_ticks() - clock->ticks < second / REFITS_PER_SECOND))
        return;
    /* The first read may have to drain a threaded driver, and any may be cut into by another thread. */
    uint64_t ticks = 0, reading = 0, took = UINT64_MAX;
    for (int attempt = 0; attempt < 3 && took > second / 50000; attempt++) {
        uint64_t before = clock_ticks(), candidate = read_counter(context), after = clock_ticks();
        if (after - before < took) {
            took = after - before;
            ticks = before + took / 2;
            reading = candidate;
        }
    }
    if (!from_scratch) {
        double passed_ticks = (double)(ticks - clock->ticks), expected = passed_ticks / clock->ticks_per_count;
        double error = (double)difference(clock, reading, expected_reading(clock, ticks));
        from_scratch = error > expected / 10 || -error > expected / 10; /* That is a step, not drift. */
        clock->spanned_ticks += passed_ticks;
        clock->spanned_counts += expected + error;
        clock->ticks_per_count = clock->spanned_ticks / clock->spanned_counts;
    }
    if (from_scratch) {
        clock->spanned_ticks = clock->spanned_counts = 0;
        clock->ticks_per_count = (double)second / 1e9;
    }
    clock->ticks = ticks;
    clock->reading = reading;
}

uint64_t gpu_clock_to_ticks(const struct gpu_clock *clock, uint64_t stamp, uint64_t near)
{
    double ahead = (double)difference(clock, stamp, expected_reading(clock, near)) * clock->ticks_per_count;
    return near + (uint64_t)(int64_t)(ahead > 1e18 ? 1e18 : ahead < -1e18 ? -1e18 : ahead);
}

double gpu_clock_elapsed_ticks(const struct gpu_clock *clock, uint64_t start, uint64_t end)
{
    return (double)difference(clock, end, start) * clock->ticks_per_count;
}
