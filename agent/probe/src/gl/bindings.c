#include "gl/bindings.h"

#include "gl/internal_calls.h"

static CONTEXT_STATE struct bindings bindings_state;

struct target {
    uint32_t target, query;
};

#define BUFFER(name) {GL_##name##_BUFFER, GL_##name##_BUFFER_BINDING}
static const struct target buffer_targets[BUFFER_TARGETS] = {
    BUFFER(ARRAY), BUFFER(ELEMENT_ARRAY), BUFFER(UNIFORM), BUFFER(PIXEL_UNPACK), BUFFER(PIXEL_PACK),
    BUFFER(SHADER_STORAGE), BUFFER(COPY_READ), BUFFER(COPY_WRITE), BUFFER(DRAW_INDIRECT), BUFFER(DISPATCH_INDIRECT),
    BUFFER(TRANSFORM_FEEDBACK), BUFFER(ATOMIC_COUNTER), BUFFER(TEXTURE), BUFFER(QUERY),
};

#define TEXTURE(name) {GL_TEXTURE_##name, GL_TEXTURE_BINDING_##name}
static const struct target texture_targets[] = {
    TEXTURE(2D), TEXTURE(CUBE_MAP), TEXTURE(3D), TEXTURE(2D_ARRAY), TEXTURE(RECTANGLE), TEXTURE(1D), TEXTURE(1D_ARRAY),
    TEXTURE(CUBE_MAP_ARRAY), TEXTURE(2D_MULTISAMPLE), TEXTURE(2D_MULTISAMPLE_ARRAY),
};

static int find_target(const struct target *targets, int count, uint32_t target)
{
    while (count-- > 0 && targets[count].target != target) {}
    return count;
}

struct bindings *bindings_of(struct thread *thread)
{
    struct bindings *bindings = IN_CONTEXT(thread->context, bindings_state);
    if (bindings->generation != thread->generation) {
        *bindings = (struct bindings){.framebuffer = UNKNOWN, .program = UNKNOWN, .pipeline = UNKNOWN};
        bindings->generation = thread->gather & GATHER_HOOKED ? thread->generation : 0;
        for (int index = 0; index < BUFFER_TARGETS; index++)
            bindings->buffers[index] = UNKNOWN;
    }
    return bindings;
}

static uint32_t known(int64_t *binding, bool exists, uint32_t query)
{
    if (*binding == UNKNOWN)
        *binding = exists ? (uint32_t)internal_get_integer(query) : 0;
    return (uint32_t)*binding;
}

uint32_t bindings_framebuffer(struct thread *thread)
{
    return known(&bindings_of(thread)->framebuffer, thread->context->can.has_framebuffers, GL_FRAMEBUFFER_BINDING);
}

uint32_t bindings_program(struct thread *thread)
{
    return known(&bindings_of(thread)->program, thread->context->can.has_shaders, GL_CURRENT_PROGRAM);
}

uint32_t bindings_pipeline(struct thread *thread)
{
    return known(&bindings_of(thread)->pipeline, thread->context->can.has_pipelines, GL_PROGRAM_PIPELINE_BINDING);
}

uint32_t bindings_buffer(struct thread *thread, uint32_t target)
{
    int index = find_target(buffer_targets, BUFFER_TARGETS, target);
    return index < 0 ? 0 : known(&bindings_of(thread)->buffers[index], true, buffer_targets[index].query);
}

uint32_t bindings_texture(struct thread *thread, uint32_t target)
{
    if (target >= GL_TEXTURE_CUBE_MAP_POSITIVE_X && target <= GL_TEXTURE_CUBE_MAP_NEGATIVE_Z)
        target = GL_TEXTURE_CUBE_MAP;
    struct bindings *bindings = bindings_of(thread);
    int index = find_target(texture_targets, COUNT_OF(texture_targets), target);
    if (index < 0)
        return 0;
    if (bindings->texture_target != target) {
        bindings->texture_target = target;
        bindings->texture = (uint32_t)internal_get_integer(texture_targets[index].query);
    }
    return bindings->texture;
}

uint32_t bindings_buffer_or(struct thread *thread, uint32_t target, uint32_t name)
{
    return !callable_context(thread) ? 0 : name ? name : bindings_buffer(thread, target);
}

uint32_t bindings_texture_or(struct thread *thread, uint32_t target, uint32_t name)
{
    return !callable_context(thread) ? 0 : name ? name : bindings_texture(thread, target);
}

/* Null where the call may have had no effect. */
static struct bindings *to_change(struct call *call)
{
    if (callable_context(call->thread))
        return bindings_of(call->thread);
    bindings_forget(call);
    return NULL;
}

void bindings_see_framebuffer(struct call *call, uint32_t target, uint32_t name)
{
    struct bindings *bindings = to_change(call);
    if (bindings && target != GL_READ_FRAMEBUFFER)
        bindings->framebuffer = name;
}

void bindings_see_program(struct call *call, uint32_t name, bool is_pipeline)
{
    struct bindings *bindings = to_change(call);
    int64_t *binding = !bindings ? NULL : is_pipeline ? &bindings->pipeline : &bindings->program;
    if (binding && *binding != name) {
        *binding = name;
        bindings->program_id = 0;
        RUN_HOOK(program_switched, call);
    }
}

void bindings_see_buffer(struct call *call, uint32_t target, int64_t name)
{
    struct bindings *bindings = to_change(call);
    for (int index = 0; bindings && index < BUFFER_TARGETS; index++) {
        if (buffer_targets[index].target == target) {
            bindings->buffers[index] = name;
            break;
        }
    }
}

void bindings_see_texture(struct call *call, uint32_t target, uint32_t name)
{
    struct bindings *bindings = to_change(call);
    if (bindings) {
        bindings->texture_target = target;
        bindings->texture = name;
    }
}

void bindings_forget(struct call *call)
{
    if (call->thread->context)
        IN_CONTEXT(call->thread->context, bindings_state)->generation = 0;
}

ON(context_entered, struct thread *thread)
{
    IN_CONTEXT(thread->context, bindings_state)->program_id = 0; /* Another context may have linked it again. */
}
