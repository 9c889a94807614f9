#include "core/call.h"

void call_start_slowly(struct call *call)
{
    struct thread *thread = call->thread;
    if (!thread)
        return;
    KEEPING_ERRNO(time_split_end_stretch(thread, PLACE_OUTSIDE, call->start));
    call->start = clock_ticks();
    thread_see_time(thread, call->start);
    call_publish(call, thread, call->start);
}

void call_stop_slowly(struct call *call)
{
    struct thread *thread = call->thread;
    if (!thread)
        return;
    bool presents = call->function < FUNCTION_COUNT && function_table[call->function].kind == KIND_PRESENT;
    RELEASE(thread->under_way->start_and_function, 0);
    thread->calls += (thread->gather & GATHER_EVERY_CALL) != 0;
    thread->stretch_start = call->start;
    KEEPING_ERRNO(time_split_end_stretch(thread, presents ? PLACE_PRESENT : PLACE_GL, call->end));
    if (!call->is_plain && call->ends_frame)
        KEEPING_ERRNO(thread->frame_end = time_split_read(thread, call->end));
}

int64_t call_count_vertices(const struct thread *thread, uint64_t position)
{
    const struct queue_writer *writer = &thread->call_writer;
    if (!thread->scope_is_stored || writer->head - position > QUEUE_BYTES)
        return NOT_MEASURED;
    int64_t count = 0;
    for (uint64_t at = position; at < writer->head; at += sizeof(uint64_t)) {
        uint32_t function = *(const uint64_t *)queue_at(writer, at) % MAX_FUNCTIONS;
        count += (function >= ID_glVertex2bOES && function <= ID_glVertex4xvOES) || function == ID_glArrayElement;
    }
    /* The agent frees a block once it has read all of it. */
    return ACQUIRE(writer->shared->tail) / BLOCK_BYTES > position / BLOCK_BYTES ? NOT_MEASURED : count;
}
