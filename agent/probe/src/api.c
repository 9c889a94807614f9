/* What glprof.h and the Python package call. */
#include "context.h"
#include "frame.h"
#include "zones.h"

#define WITH_THREAD(...)                                   \
    KEEPING_ERRNO(struct thread *thread = thread_get(); \
                  if (thread) { __VA_ARGS__; })

static void begin(const char *name)
{
    WITH_THREAD(zone_begin(thread, ZONE_OWN, name, -1, clock_ticks()));
}

static void end(void)
{
    WITH_THREAD(zone_end(thread, ZONE_OWN, clock_ticks()));
}

static void set_paused(struct thread *thread, bool is_paused)
{
    if (is_paused && !thread->inside && thread->context && !thread->context->may_be_in_begin)
        gpu_end_pass(thread);
    if (session_set_paused(is_paused))
        thread_emit(thread, &(struct mark){.kind = MARK_PAUSE, .start = clock_ticks(), .values = {is_paused}});
}

static void pause_recording(void)
{
    WITH_THREAD(set_paused(thread, true));
}

static void resume_recording(void)
{
    WITH_THREAD(set_paused(thread, false));
}

static void end_frame(void)
{
    WITH_THREAD(frame_end_by_hand(thread));
}

EXPORT const struct glprof_api glprof_api_1 = {begin, end, pause_recording, resume_recording, end_frame, frame_stats};
