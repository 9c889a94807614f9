/* The agent's two passes over every call, which are several times quicker here than in numpy. shm/call_words.py has the
 * same structures. Nothing in the words is trusted. */
#include <string.h>

#include "functions.h"
#include "layout.h"

struct scope {
    uint32_t thread, context, zone;
};

/* What one stretch of words leaves to the next. */
struct word_state {
    uint64_t start;
    uint32_t given; /* A bit for each prefix of the next call. */
    uint32_t prefixes[PREFIX_INSTANCES + 1];
};

/* The clock's straight pieces, in order. */
struct pieces {
    const int64_t *ticks, *ns;
    const double *slopes;
    int64_t count, origin_ns;
};

struct call_columns {
    int64_t *start_ns, *duration_ns;
    uint16_t *function;
    uint32_t *thread, *context, *zone;
    int64_t count;
};

struct draw_columns {
    int64_t *call;
    uint32_t *vertices, *instances;
    int64_t count;
};

struct total {
    int64_t start_ns;
    uint32_t function;
    struct scope scope;
    int64_t count, total_ns, min_ns, max_ns;
};

/* The piece that was last needed. */
struct piece {
    uint64_t ticks, length_ticks, ns;
    double slope;
};

static NOINLINE struct piece find_piece(const struct pieces *pieces, int64_t ticks)
{
    int64_t at = pieces->count - 1;
    while (at > 0 && pieces->ticks[at] > ticks)
        at--;
    uint64_t end = at + 1 < pieces->count ? pieces->ticks[at + 1] : INT64_MAX;
    return (struct piece){pieces->ticks[at], end - pieces->ticks[at], pieces->ns[at] - pieces->origin_ns, pieces->slopes[at]};
}

/* As Clock.to_ns has it, to the nanosecond. */
static inline int64_t to_ns(const struct pieces *pieces, struct piece *piece, uint64_t ticks)
{
    if (!LIKELY(ticks - piece->ticks < piece->length_ticks))
        *piece = find_piece(pieces, (int64_t)ticks);
    return (int64_t)(piece->ns + (uint64_t)(int64_t)((double)(int64_t)(ticks - piece->ticks) * piece->slope));
}

/* The columns have room for `count` rows. True if the calls are in order, of known functions, and do not overlap. */
EXPORT bool glprof_probe_read_words(const uint64_t *words, int64_t count, struct word_state *saved, const struct pieces *pieces,
                                    struct call_columns *call_columns, struct draw_columns *draw_columns)
{
    const struct call_columns calls = *call_columns;
    struct draw_columns draws = *draw_columns;
    struct word_state state = *saved;
    struct piece piece = {0};
    int64_t row = 0, last_end_ns = INT64_MIN;
    bool is_sound = true;
    for (const uint64_t *word = words; word < words + count; word++) {
        uint32_t function = *word % MAX_FUNCTIONS, high_half = (uint32_t)(*word >> 32);
        uint64_t duration = (uint32_t)*word >> FUNCTION_BITS;
        if (function == PREFIX_WORD) {
            /* The thread is given again after a loss, which may have taken the call that a draw's size was for. */
            if (duration < COUNT_OF(state.prefixes)) {
                state.prefixes[duration] = high_half;
                state.given = duration == PREFIX_THREAD ? 0 : state.given | 1u << duration;
            }
            continue;
        }
        state.start += (uint64_t)(int32_t)(high_half - (uint32_t)state.start);
        if (state.given) {
            if (state.given >> PREFIX_START_HIGH & 1)
                state.start = (uint64_t)state.prefixes[PREFIX_START_HIGH] << 32 | high_half;
            if (state.given >> PREFIX_DURATION_HIGH & 1)
                duration |= (uint64_t)state.prefixes[PREFIX_DURATION_HIGH] << DURATION_BITS;
            if (state.given >> PREFIX_VERTICES & 1) {
                draws.call[draws.count] = row;
                draws.vertices[draws.count] = state.prefixes[PREFIX_VERTICES];
                draws.instances[draws.count++] = state.given >> PREFIX_INSTANCES & 1 ? state.prefixes[PREFIX_INSTANCES] : 1;
            }
            state.given = 0;
        }
        int64_t start_ns = to_ns(pieces, &piece, state.start), end_ns = to_ns(pieces, &piece, state.start + duration);
        is_sound &= (start_ns >= last_end_ns) & (end_ns >= start_ns) & (function < FUNCTION_COUNT);
        last_end_ns = end_ns;
        calls.start_ns[row] = start_ns;
        calls.duration_ns[row] = (int64_t)((uint64_t)end_ns - (uint64_t)start_ns);
        calls.function[row] = (uint16_t)function;
        calls.thread[row] = state.prefixes[PREFIX_THREAD];
        calls.context[row] = state.prefixes[PREFIX_CONTEXT];
        calls.zone[row++] = state.prefixes[PREFIX_ZONE];
    }
    *saved = state;
    call_columns->count = row;
    draw_columns->count = draws.count;
    return is_sound;
}

/* One total for each function and scope between each two edges. Returns how many. `slots` is zeroed, and its length a
 * power of two above the number of calls. */
EXPORT int64_t glprof_probe_sum_calls(const struct call_columns *call_columns, const int64_t *edges_ns, int64_t edge_count,
                                      uint32_t *slots, int64_t slot_count, struct total *totals)
{
    const struct call_columns calls = *call_columns;
    uint32_t count = 0, first = 0, mask = (uint32_t)slot_count - 1; /* A slot holds a row + 1; those up to `first` are stale. */
    int64_t edge = 0, run_start_ns = 0, run_end_ns = INT64_MIN;
    for (int64_t row = 0; row < calls.count; row++) {
        int64_t duration_ns = calls.duration_ns[row];
        if (calls.start_ns[row] >= run_end_ns) {
            run_start_ns = calls.start_ns[row];
            while (edge < edge_count && edges_ns[edge] <= run_start_ns)
                edge++;
            run_end_ns = edge < edge_count ? edges_ns[edge] : INT64_MAX;
            first = count;
        }
        uint32_t function = calls.function[row];
        struct scope scope = {calls.thread[row], calls.context[row], calls.zone[row]};
        uint32_t slot = (function + (scope.thread + scope.context * 61 + scope.zone * 3571) * 4099) & mask;
        while (slots[slot] > first && (totals[slots[slot] - 1].function != function || memcmp(&totals[slots[slot] - 1].scope, &scope, sizeof scope)))
            slot = (slot + 1) & mask;
        if (slots[slot] <= first) {
            totals[count] = (struct total){run_start_ns, function, scope, .min_ns = duration_ns};
            slots[slot] = ++count;
        }
        struct total *total = &totals[slots[slot] - 1];
        total->count++;
        total->total_ns += duration_ns;
        total->min_ns = duration_ns < total->min_ns ? duration_ns : total->min_ns;
        total->max_ns = duration_ns > total->max_ns ? duration_ns : total->max_ns;
    }
    return count;
}
