#include "experiment.h"

#include "inject.h"
#include "twin.h"

/* Under the session's lock. */
static uint32_t serial, block_frames;
static uint64_t frames;
static _Atomic struct trial current;

void experiment_stop(void)
{
    serial = 0;
    current = (struct trial){0};
    session.experiment_gather = 0;
}

uint64_t experiment_end_frame(struct thread *thread, uint64_t now)
{
    struct arena *arena = ACQUIRE(session.arena);
    if (!arena || (!LOAD(arena->experiment.serial) && !thread->experimented))
        return 0;
    const struct experiment *asked = &arena->experiment;
    /* A stopped agent could not end it. */
    bool is_wanted = asked->process_slot == session.process_slot && now < LOAD(arena->heartbeat) + clock_ticks_per_second;
    uint32_t asked_serial = is_wanted ? ACQUIRE(asked->serial) : 0;

    pthread_mutex_lock(&session_lock);
    uint64_t flags = 0;
    if (serial) {
        flags = FRAME_EXPERIMENT | (frames % block_frames ? 0 : FRAME_WARM_UP);
        flags |= (uint64_t)(serial & 0xff) << 8 | frames / block_frames << 16;
    }
    frames++;
    if (serial != asked_serial) {
        experiment_stop();
        if ((serial = asked_serial))
            session.experiment_gather = GATHER_EXPERIMENT | asked->gather;
        block_frames = asked->block_frames ? asked->block_frames : 1;
        frames = 0;
        session_changed();
    }
    if (serial)
        current = asked->schedule[frames / block_frames % SCHEDULE_BLOCKS];
    pthread_mutex_unlock(&session_lock);

    bool has_twins = twins_drop_stale(thread, asked_serial);
    thread->experimented = asked_serial || has_twins;
    return flags;
}

static uintptr_t draw_nothing(void)
{
    return 0;
}

/* The program would see the results of these draws change. */
static bool is_watched(const struct context *context)
{
    bool feeds_back = context->can.has_feedback_objects && inject_integer(GL_TRANSFORM_FEEDBACK_ACTIVE);
    return feeds_back || context->gpu.queries.open_by_program || queries_program_counts_samples(context);
}

/* glScissor and glEnable would set those of every viewport. */
static void set_scissor(const struct context *context, bool is_on, const int32_t box[4])
{
    if (context->can.has_viewport_array) {
        INJECT(glScissorIndexedv)(0, box);
        (is_on ? INJECT(glEnablei) : INJECT(glDisablei))(GL_SCISSOR_TEST, 0);
    } else {
        INJECT(glScissor)(box[0], box[1], box[2], box[3]);
        (is_on ? INJECT(glEnable) : INJECT(glDisable))(GL_SCISSOR_TEST);
    }
}

void experiment_before_draw(struct call *call, uint32_t program_id, bool is_compound)
{
    struct trial trial = LOAD(current);
    struct context *context = call->thread->context;
    struct arena *arena = ACQUIRE(session.arena);
    bool is_list = call_is_list(call);
    if (!arena || !trial.overrides || (trial.program_id && trial.program_id != program_id) || context->override.is_applied)
        return;
    /* A list might change the very state that is to be put back. */
    if (is_watched(context) || (is_list && (LOAD(inject_lists_are_unbalanced) || LOAD(queries_may_clash)))) {
        arena->experiment.spared_draws++;
        return;
    }
    if (trial.overrides & OVERRIDE_SKIP && !is_compound) {
        call->real = draw_nothing;
        return;
    }
    struct override *override = &context->override;
    *override = (struct override){.is_applied = true};
    if (trial.overrides & (OVERRIDE_SKIP | OVERRIDE_DISCARD) && abilities_reach(&context->can, 30, 30)) {
        if ((override->discards = !INJECT(glIsEnabled)(GL_RASTERIZER_DISCARD)))
            INJECT(glEnable)(GL_RASTERIZER_DISCARD);
    } else if (trial.overrides & (OVERRIDE_SKIP | OVERRIDE_DISCARD)) {
        arena->experiment.cannot_discard = true;
    }
    if ((override->scissors = trial.overrides & OVERRIDE_SCISSOR)) {
        override->had_scissor = INJECT(glIsEnabled)(GL_SCISSOR_TEST);
        INJECT(glGetIntegerv)(GL_SCISSOR_BOX, override->scissor_box);
        set_scissor(context, true, (const int32_t[]){0, 0, 1, 1});
    }
    uint32_t program = trial.overrides & OVERRIDE_SHADER ? bindings_program(call->thread) : 0;
    if (program && twin_use(context, &arena->experiment, trial.twin % MAX_TWINS, program))
        override->replaced_program = program;
}

void experiment_after_draw(struct context *context)
{
    struct override *override = &context->override;
    override->is_applied = false;
    if (override->discards)
        INJECT(glDisable)(GL_RASTERIZER_DISCARD);
    if (override->scissors)
        set_scissor(context, override->had_scissor, override->scissor_box);
    if (override->replaced_program)
        INJECT(glUseProgram)(override->replaced_program);
}
