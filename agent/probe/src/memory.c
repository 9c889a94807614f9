#include "memory.h"

#include <stdlib.h>

#include "counters.h"
#include "formats.h"
#include "inject.h"
#include "note.h"

/* Names are handed out from the bottom, so a search for objects ends after this many that are free. */
enum { FREE_NAMES_TO_END = 1 << 14, ALL_LEVELS = 32 };

struct texture {
    int64_t width, height, depth, size_bytes;
    uint32_t format;
    int levels, copies; /* Faces times samples. */
    bool depth_shrinks;
};

/* Under the session's lock. A buffer's value is its size + 1. */
static struct table textures, buffers;
static _Atomic int64_t held_by_textures, held_by_buffers;
static _Atomic uint32_t stock_generation;

void memory_held(int64_t *texture_bytes, int64_t *buffer_bytes)
{
    if (LOAD(stock_generation) == LOAD(session.generation)) {
        *texture_bytes = held_by_textures;
        *buffer_bytes = held_by_buffers;
    }
}

static int64_t estimate_bytes(const struct texture *texture)
{
    double texels = 0;
    int64_t width = texture->width, height = texture->height, depth = texture->depth;
    for (int level = 0; level < texture->levels; level++) {
        texels += (double)width * (double)height * (double)depth;
        if (width <= 1 && height <= 1 && (depth <= 1 || !texture->depth_shrinks))
            break;
        width = width > 1 ? width / 2 : 1;
        height = height > 1 ? height / 2 : 1;
        depth = depth > 1 && texture->depth_shrinks ? depth / 2 : depth;
    }
    double size_bytes = texels * texture->copies * format_texel_bits(texture->format) / 8;
    return size_bytes < 1e13 ? (int64_t)size_bytes : 0; /* No driver has granted that. */
}

static void report(const struct call *call, uint64_t key, const struct texture *texture)
{
    struct mark mark = thread_mark(call->thread, MARK_TEXTURE, call);
    const int64_t values[] = {(int64_t)(key >> 32), (uint32_t)key, texture->width, texture->height, texture->depth,
                              texture->format, texture->size_bytes};
    for (size_t index = 0; index < COUNT_OF(values); index++)
        mark.values[index] = values[index];
    if (call->thread->gather & GATHER_MEMORY)
        thread_emit(call->thread, &mark);
}

static void dispose_texture(void *value)
{
    struct texture *texture = value;
    held_by_textures -= texture ? texture->size_bytes : 0;
    free(texture);
}

static void dispose_buffer(void *value)
{
    held_by_buffers -= value ? (intptr_t)value - 1 : 0;
}

/* With no width in `wanted`, the texture keeps its shape and gets all its levels. */
static void set_texture(const struct call *call, uint32_t name, struct texture wanted)
{
    uint64_t key = object_key(call->thread->context->share_group, name);
    pthread_mutex_lock(&session_lock);
    struct texture *texture = table_get(&textures, key);
    if (!texture && wanted.width && (texture = calloc(1, sizeof *texture)) && !table_put(&textures, key, texture)) {
        free(texture);
        texture = NULL;
    }
    if (texture) {
        int64_t before_bytes = texture->size_bytes;
        if (!wanted.width)
            texture->levels = ALL_LEVELS;
        else if (wanted.levels)
            *texture = wanted;
        else /* A new base level keeps the others if it still fits them. */
            *texture = (wanted.levels = texture->width == wanted.width ? texture->levels : 1, wanted);
        texture->size_bytes = estimate_bytes(texture);
        held_by_textures += texture->size_bytes - before_bytes;
        if (texture->size_bytes != before_bytes)
            report(call, key, texture);
    }
    pthread_mutex_unlock(&session_lock);
}

static uint32_t texture_name(struct call *call, uint32_t target, uint32_t name)
{
    return !inject_context(call->thread) ? 0 : name ? name : bindings_texture(call->thread, target);
}

static struct texture shape(struct image image, uint32_t format, int levels, int samples)
{
    bool is_cube = image.target >= GL_TEXTURE_CUBE_MAP && image.target <= GL_TEXTURE_CUBE_MAP_NEGATIVE_Z;
    return (struct texture){image.width, image.height, image.depth, 0, format, levels,
                            (is_cube ? 6 : 1) * (samples > 1 ? samples : 1), image.target == GL_TEXTURE_3D};
}

static bool has_texels(struct image image)
{
    return image.width > 0 && image.height > 0 && image.depth > 0;
}

void memory_see_texture_level(struct call *call, struct image image, uint32_t format, int32_t level)
{
    uint32_t name = level <= 1 && has_texels(image) ? texture_name(call, image.target, image.name) : 0;
    if (name)
        set_texture(call, name, level ? (struct texture){0} : shape(image, format, 0, 1));
}

void memory_see_texture_storage(struct call *call, struct image image, uint32_t format, int32_t levels, int32_t samples)
{
    uint32_t name = levels > 0 && has_texels(image) ? texture_name(call, image.target, image.name) : 0;
    if (!name)
        return;
    if (!image.target && call->thread->context->can.has_direct_access && INJECT(glIsTexture)(name))
        INJECT(glGetTextureParameteriv)(name, GL_TEXTURE_TARGET, &image.target);
    set_texture(call, name, shape(image, format, levels, samples));
}

void memory_see_mipmaps(struct call *call, uint32_t target, uint32_t name)
{
    if ((name = texture_name(call, target, name)))
        set_texture(call, name, (struct texture){0});
}

static void count_upload(struct call *call, struct image image, int64_t size_bytes)
{
    counters_add(call, COUNTER_UPLOADED_BYTES, size_bytes);
    struct mark detail = thread_mark(call->thread, MARK_DETAIL, call);
    const int64_t values[] = {NOT_MEASURED, NOT_MEASURED, image.name ? (int64_t)image.name : NOT_MEASURED, image.width,
                              image.height, image.depth, size_bytes};
    for (size_t index = 0; index < COUNT_OF(values); index++)
        detail.values[index] = values[index];
    if (call->thread->gather & GATHER_CALLS)
        thread_emit(call->thread, &detail);
}

void memory_see_texture_upload(struct call *call, struct image image, uint32_t format, uint32_t type, int64_t size_bytes, bool has_data)
{
    struct thread *thread = call->thread;
    if (!(thread->gather & GATHER_HOOKED) || !has_texels(image) || (double)image.width * (double)image.height * (double)image.depth > 1e13)
        return;
    struct context *context = inject_context(thread);
    /* A null pointer is the start of the unpack buffer, where one is bound. */
    if (!has_data && context && abilities_reach(&context->can, 21, 30))
        has_data = bindings_buffer(thread, GL_PIXEL_UNPACK_BUFFER);
    if (size_bytes < 0)
        size_bytes = image.width * image.height * image.depth * format_pixel_bytes(format, type);
    image.name = thread->gather & GATHER_CALLS ? texture_name(call, image.target, image.name) : 0;
    count_upload(call, image, has_data ? size_bytes : 0);
}

static uint32_t buffer_name(struct call *call, uint32_t target, uint32_t name)
{
    return !inject_context(call->thread) ? 0 : name ? name : bindings_buffer(call->thread, target);
}

void memory_see_buffer_upload(struct call *call, uint32_t target, uint32_t name, int64_t size_bytes)
{
    name = call->thread->gather & GATHER_CALLS ? buffer_name(call, target, name) : 0;
    if (size_bytes >= 0 && size_bytes < 1e13)
        count_upload(call, (struct image){0, name, NOT_MEASURED, NOT_MEASURED, NOT_MEASURED}, size_bytes);
}

static void set_buffer(const struct context *context, uint32_t name, int64_t size_bytes)
{
    uint64_t key = object_key(context->share_group, name);
    pthread_mutex_lock(&session_lock);
    dispose_buffer(table_remove(&buffers, key));
    if (size_bytes > 0 && size_bytes < 1e13 && table_put(&buffers, key, (void *)(intptr_t)(size_bytes + 1)))
        held_by_buffers += size_bytes;
    pthread_mutex_unlock(&session_lock);
}

void memory_see_buffer_storage(struct call *call, uint32_t target, uint32_t name, int64_t size_bytes)
{
    if (call->thread->gather & GATHER_MEMORY && (name = buffer_name(call, target, name)))
        set_buffer(call->thread->context, name, size_bytes);
}

void memory_see_delete(struct call *call, bool are_textures, int32_t count, const uint32_t *names)
{
    const struct context *context = call->thread->context;
    bindings_forget(call);
    pthread_mutex_lock(&session_lock);
    for (int32_t index = 0; context && names && index < count; index++) {
        uint64_t key = object_key(context->share_group, names[index]);
        void *removed = table_remove(are_textures ? &textures : &buffers, key);
        if (removed && are_textures)
            report(call, key, &(struct texture){0});
        (are_textures ? dispose_texture : dispose_buffer)(removed);
    }
    pthread_mutex_unlock(&session_lock);
}

static void list_buffers(const struct context *context)
{
    pthread_mutex_lock(&session_lock);
    table_remove_group(&buffers, context->share_group, dispose_buffer);
    pthread_mutex_unlock(&session_lock);
    uint32_t bound = (uint32_t)inject_integer(GL_ARRAY_BUFFER_BINDING);
    if (bound && !INJECT(glIsBuffer)(bound))
        return;
    for (uint32_t name = 1, last = 0; name - last < FREE_NAMES_TO_END; name++) {
        if (!INJECT(glIsBuffer)(name) || name == context->thumbnail.buffer)
            continue;
        int32_t size_bytes = 0;
        INJECT(glBindBuffer)(GL_ARRAY_BUFFER, last = name);
        INJECT(glGetBufferParameteriv)(GL_ARRAY_BUFFER, GL_BUFFER_SIZE, &size_bytes);
        set_buffer(context, name, size_bytes);
    }
    INJECT(glBindBuffer)(GL_ARRAY_BUFFER, bound);
}

static int32_t level_property(uint32_t name, int32_t level, uint32_t property)
{
    int32_t value = 0;
    INJECT(glGetTextureLevelParameteriv)(name, level, property, &value);
    return value;
}

/* For a context that was there before the probe. */
static void list_textures(const struct call *call)
{
    if (!call->thread->context->can.has_direct_access)
        return note_caveat("Textures made before glprof attached are not counted: listing them takes OpenGL 4.5.");
    for (uint32_t name = 1, last = 0; name - last < FREE_NAMES_TO_END; name++) {
        if (!INJECT(glIsTexture)(name))
            continue;
        /* Asking a buffer texture for its target, or a texture without levels for level 1, would be an error. */
        if (level_property(last = name, 0, GL_TEXTURE_BUFFER_DATA_STORE_BINDING) || !level_property(name, 0, GL_TEXTURE_WIDTH))
            continue;
        struct image image = {0, name, level_property(name, 0, GL_TEXTURE_WIDTH), level_property(name, 0, GL_TEXTURE_HEIGHT),
                              level_property(name, 0, GL_TEXTURE_DEPTH)};
        int32_t samples = level_property(name, 0, GL_TEXTURE_SAMPLES);
        INJECT(glGetTextureParameteriv)(name, GL_TEXTURE_TARGET, &image.target);
        bool is_flat = samples || image.target == GL_TEXTURE_RECTANGLE || !level_property(name, 1, GL_TEXTURE_WIDTH);
        uint32_t format = (uint32_t)level_property(name, 0, GL_TEXTURE_INTERNAL_FORMAT);
        set_texture(call, name, shape(image, format, is_flat ? 1 : ALL_LEVELS, samples));
    }
}

void memory_take_stock(const struct call *call)
{
    struct thread *thread = call->thread;
    struct context *context = inject_context(thread);
    if (!context || context->stock_generation == thread->generation)
        return;
    static _Atomic int late_contexts;
    if (context->is_late && !context->stock_generation) {
        list_textures(call);
        if (++late_contexts > 1)
            note_caveat("Which contexts share objects is not known after an attach, so memory may be counted twice.");
    }
    context->stock_generation = thread->generation;
    if (context->can.has_buffers)
        list_buffers(context);
    if (atomic_exchange(&stock_generation, thread->generation) == thread->generation)
        return;
    pthread_mutex_lock(&session_lock);
    for (const struct entry *entry = textures.entries; entry < textures.entries + textures.capacity; entry++)
        if (entry->key)
            report(call, entry->key, entry->value);
    pthread_mutex_unlock(&session_lock);
}

void memory_forget_group(uint32_t share_group)
{
    table_remove_group(&textures, share_group, dispose_texture);
    table_remove_group(&buffers, share_group, dispose_buffer);
}
