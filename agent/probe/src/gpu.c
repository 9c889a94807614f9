#include "gpu.h"

#include <stdlib.h>

#include "frame.h"
#include "inject.h"
#include "note.h"

static void announce(struct context *context)
{
    struct gpu *gpu = &context->gpu;
    const char *reason = gpu->clock.bits ? "" : context->can.has_timers
        ? "The driver's timer queries have no counter."
        : "The driver has no timer queries (ARB_timer_query or EXT_disjoint_timer_query).";
    struct note note = note_begin("timer", context->id);
    note_text(&note, "method", !gpu->clock.bits ? "none" : gpu->flushes ? "flushed timestamps" : "timestamps", -1);
    note_text(&note, "reason", reason, -1);
    if (gpu->clock.resolution_ns)
        note_integer(&note, "resolution_ns", (int64_t)gpu->clock.resolution_ns);
    note_end(&note);
}

static bool start(struct thread *thread, struct context *context)
{
    struct gpu *gpu = &context->gpu;
    struct arena *arena = ACQUIRE(session.arena);
    if (!gpu->is_started) {
        gpu->is_started = true;
        gpu->timings = calloc(MAX_TIMINGS, sizeof *gpu->timings);
        gpu_clock_start(context);
        const enum function getters[] = {ID_glGetBooleanv, ID_glGetFloatv, ID_glGetIntegerv, ID_glGetInteger64v, ID_glGetInteger64vEXT};
        for (size_t index = 0; context->can.is_es && index < COUNT_OF(getters); index++)
            call_demand(getters[index], 1); /* For `gpu_share_disjoint`. */
    }
    if (!arena || !gpu->timings)
        return false;
    if (gpu->binding != thread->binding) {
        gpu_abandon(thread, context);
        gpu->binding = thread->binding;
        gpu->announced = 0;
    }
    gpu->flushes = LOAD(arena->gpu_flush);
    uint32_t statement = 2 * thread->generation + gpu->flushes;
    if (gpu->announced != statement) {
        gpu->announced = statement;
        announce(context);
        if (thread->gather & GATHER_PIXELS && !context->can.has_samples)
            note_caveat("GLES cannot count samples, so pixel counts are absent.");
    }
    return true;
}

static void enqueue(struct thread *thread, struct timing *timing)
{
    struct context *context = thread->context;
    struct gpu *gpu = &context->gpu;
    struct process *process = ACQUIRE(session.process);
    gpu->timings[gpu->head++ % MAX_TIMINGS] = *timing;
    if (process && gpu->binding == session.binding)
        process->awaited++;
    timing->mark.kind = 0;
}

/* A draw leaves room for the pass that it belongs to. */
static bool has_room(const struct gpu *gpu, int count)
{
    return gpu->head - gpu->tail + (uint64_t)count <= MAX_TIMINGS;
}

static uint32_t stamp(struct context *context, bool flush)
{
    uint32_t name;
    AS_OWN_TIME(current_thread, name = query_timestamp(context); if (flush) INJECT(glFlush)());
    return name;
}

void gpu_end_pass(struct thread *thread)
{
    struct context *context = inject_context(thread);
    if (!context || !context->gpu.pass.mark.kind)
        return;
    struct timing *pass = &context->gpu.pass;
    if (pass->method == TIMED_BETWEEN || pass->method == TIMED_TO_END) {
        pass->submitted = clock_ticks();
        pass->queries[QUERY_TIMESTAMP] = stamp(context, pass->method == TIMED_TO_END);
    }
    if (has_room(&context->gpu, 1)) {
        enqueue(thread, pass);
    } else {
        pass->mark.values[GPU_NS] = NOT_MEASURED;
        thread_emit(thread, &pass->mark);
        thread_count_lost(thread, LOST_GPU_TIMINGS, 1);
        pass->mark.kind = 0;
    }
}

void gpu_see_framebuffer(struct call *call, uint32_t target, uint32_t name)
{
    const struct context *context = call->thread->context;
    if (context && target != GL_READ_FRAMEBUFFER && context->gpu.pass.mark.values[PASS_FRAMEBUFFER] != name)
        gpu_end_pass(call->thread);
}

static void begin_pass(struct call *call, struct context *context)
{
    struct thread *thread = call->thread;
    struct gpu *gpu = &context->gpu;
    enum timing_method method = thread->gather & GATHER_DRAWS ? TIMED_BY_DRAWS : gpu->flushes ? TIMED_TO_END : TIMED_BETWEEN;
    gpu->pass = (struct timing){.mark = thread_mark(thread, MARK_PASS, call), .method = has_room(gpu, 2) ? method : TIMED_NOT};
    gpu->pass.mark.start = 0; /* The call has yet to start. */
    gpu->pass.issued = clock_ticks();
    gpu->pass.mark.values[PASS_FRAMEBUFFER] = bindings_framebuffer(thread);
    if (gpu->pass.method == TIMED_BETWEEN)
        gpu->pass.start_query = stamp(context, false);
}

static void begin_draw(struct call *call, struct context *context, uint32_t program_id)
{
    struct thread *thread = call->thread;
    struct gpu *gpu = &context->gpu;
    bool is_list = call_is_list(call);
    if (!has_room(gpu, 2) || (is_list && LOAD(inject_lists_are_unbalanced))) {
        thread_count_lost(thread, LOST_GPU_TIMINGS, 1);
        if (gpu->pass.method == TIMED_BY_DRAWS)
            gpu->pass.method = TIMED_NOT;
        return;
    }
    bool is_timed = thread->gather & GATHER_DRAWS && gpu->clock.bits;
    gpu->draw = (struct timing){.mark = thread_mark(thread, MARK_DRAW, call), .method = is_timed ? TIMED_BETWEEN : TIMED_NEVER};
    gpu->draw.mark.start = 0;
    gpu->draw.issued = clock_ticks();
    gpu->draw.mark.values[DRAW_PROGRAM] = program_id;
    if (is_timed)
        gpu->draw.start_query = stamp(context, gpu->flushes);
    if (thread->gather & GATHER_PIXELS && program_id && !(is_list && LOAD(queries_may_clash)))
        for (int kind = QUERY_SAMPLES; kind < QUERY_KINDS; kind++)
            AS_OWN_TIME(thread, gpu->draw.queries[kind] = query_begin(context, kind));
}

void gpu_before_draw(struct call *call, uint32_t program_id)
{
    struct thread *thread = call->thread;
    struct context *context = thread->context;
    struct gpu *gpu = &context->gpu;
    const struct mark *pass = &gpu->pass.mark;
    /* A context that never swaps has its passes cut, and its results read, here. */
    if (pass->kind && pass->zone != thread->zone)
        gpu_end_pass(thread);
    if (!thread->ends_frames && frame_is_over(gpu->collected, clock_ticks())) {
        gpu_end_pass(thread);
        gpu_collect(thread, false);
    }
    if (!pass->kind) {
        if (!start(thread, context))
            return;
        if (thread->gather & (GATHER_GPU | GATHER_DRAWS) && gpu->clock.bits)
            begin_pass(call, context);
    }
    if (thread->gather & (GATHER_DRAWS | GATHER_PIXELS))
        begin_draw(call, context, program_id);
}

/* Also called for a glBegin, which only starts the draw. */
void gpu_after_draw(struct call *call, int64_t vertices)
{
    struct context *context = call->thread->context;
    struct timing *pass = &context->gpu.pass, *draw = &context->gpu.draw;
    pass->mark.start = pass->mark.start ? pass->mark.start : call->start;
    draw->mark.start = draw->mark.start ? draw->mark.start : call->start;
    pass->mark.values[GPU_END] = draw->mark.values[GPU_END] = (int64_t)call->end;
    if (!inject_context(call->thread) || context->may_be_in_begin)
        return;
    /* After the first draw, since a change of framebuffer takes effect only then, and submits what came before. */
    if (pass->mark.kind && pass->method == TIMED_TO_END && !pass->start_query)
        pass->start_query = stamp(context, false);
    if (!draw->mark.kind)
        return;
    for (int kind = QUERY_SAMPLES; kind < QUERY_KINDS; kind++)
        if (draw->queries[kind])
            AS_OWN_TIME(call->thread, query_end(kind));
    if (draw->method == TIMED_BETWEEN)
        draw->queries[QUERY_TIMESTAMP] = stamp(context, context->gpu.flushes);
    draw->mark.values[DRAW_VERTICES] = vertices;
    enqueue(call->thread, draw);
}

void gpu_free(struct gpu *gpu)
{
    queries_free(&gpu->queries);
    free(gpu->timings);
}
