#include "core/call.h"

void call_stop_slowly(struct call *call)
{
    struct thread *thread = call->thread;
    bool presents = call->function < FUNCTION_COUNT && function_table[call->function].kind == KIND_PRESENT;
    thread->calls += (thread->gather & GATHER_EVERY_CALL) != 0;
    thread->stretch_start = call->start;
    KEEPING_ERRNO(time_split_end_stretch(thread, presents ? PLACE_PRESENT : PLACE_GL, call->end));
    if (!call->is_plain && call->ends_frame)
        KEEPING_ERRNO(thread->frame_end = time_split_read(thread, call->end));
}
