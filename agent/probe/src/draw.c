#include "draw.h"

#include "counters.h"
#include "experiment.h"
#include "inject.h"
#include "programs.h"

void draw_before(struct call *call, enum draw_kind kind)
{
    struct thread *thread = call->thread;
    if (!(thread->gather & GATHER_TIMED) || !inject_context(thread))
        return;
    if (call_is_list(call) && thread->context->may_be_in_begin) {
        thread_count_lost(thread, LOST_GPU_TIMINGS, 1);
        thread->context->gpu.pass.method = thread->gather & GATHER_DRAWS ? TIMED_NOT : thread->context->gpu.pass.method;
        return;
    }
    thread->context->may_be_in_begin = false;
    bool needs_program = thread->gather & (GATHER_DRAWS | GATHER_PIXELS | GATHER_EXPERIMENT) && kind != DRAW_CLEAR;
    uint32_t program_id = needs_program ? programs_current(thread) : 0;
    gpu_before_draw(call, program_id);
    if (thread->gather & GATHER_EXPERIMENT && kind >= DRAW_GEOMETRY)
        experiment_before_draw(call, program_id, kind == DRAW_COMPOUND);
}

/* Ends what was begun, whether or not the recording has stopped since. */
static void finish(struct call *call, int64_t vertices)
{
    struct context *context = call->thread->context;
    if (!context)
        return;
    if (context->override.is_applied && inject_context(call->thread) && !context->may_be_in_begin)
        experiment_after_draw(context);
    if ((context->gpu.pass.mark.kind || context->gpu.draw.mark.kind) && !context->is_in_list)
        gpu_after_draw(call, vertices);
}

void draw_after(struct call *call, int64_t vertices, int64_t instances)
{
    struct thread *thread = call->thread;
    bool is_counted = vertices >= 0 && instances >= 0;
    if (!thread->gather && !(thread->context && thread->context->gpu.draw.mark.kind))
        return;
    if (!(thread->context && thread->context->is_in_begin))
        finish(call, is_counted ? vertices * instances : NOT_MEASURED);
    if (is_counted)
        counters_add(call, COUNTER_VERTICES, vertices * instances);
    if (is_counted && thread->gather & GATHER_CALLS) {
        struct mark detail = thread_mark(thread, MARK_DETAIL, call);
        for (size_t index = 0; index < COUNT_OF(detail.values); index++)
            detail.values[index] = index == 0 ? vertices : index == 1 ? instances : NOT_MEASURED;
        thread_emit(thread, &detail);
    }
}

void draw_after_begin(struct call *call)
{
    inject_see_begin(call, true);
    if (call->thread->context)
        call->thread->context->head_at_begin = call->thread->head;
    finish(call, NOT_MEASURED);
}

/* From the records since glBegin, so that glVertex needs no hook. */
static int64_t count_vertices(const struct thread *thread)
{
    uint64_t first = thread->context->head_at_begin;
    if (!(thread->gather & GATHER_CALLS) || !thread->limit || thread->head - first > CALL_SLOTS)
        return NOT_MEASURED;
    int64_t count = 0;
    for (uint64_t at = first; at < thread->head; at++) {
        uint16_t function = (uint16_t)thread->ring->calls[at % CALL_SLOTS].duration_and_function;
        count += (function >= ID_glVertex2bOES && function <= ID_glVertex4xvOES) || function == ID_glArrayElement;
    }
    return count;
}

void draw_after_end(struct call *call)
{
    struct context *context = call->thread->context;
    inject_see_begin(call, false);
    finish(call, context && context->gpu.draw.mark.kind ? count_vertices(call->thread) : NOT_MEASURED);
}

int64_t draw_sum(const int32_t *counts, int32_t length)
{
    int64_t sum = 0;
    for (int32_t index = 0; counts && index < length; index++)
        sum += counts[index];
    return sum;
}
