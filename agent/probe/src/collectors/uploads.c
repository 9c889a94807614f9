#include "collectors/uploads.h"

#include "collectors/counters.h"
#include "gl/bindings.h"

static void count_upload(struct call *call, struct image image, int64_t size_bytes)
{
    counters_add(call, COUNTERS_UPLOADED_BYTES, size_bytes);
    struct event detail = event_about(call, EVENT_DETAILS);
    const int64_t values[] = {NOT_MEASURED, NOT_MEASURED, image.name ? (int64_t)image.name : NOT_MEASURED, image.width,
                              image.height, image.depth, size_bytes};
    for (size_t index = 0; index < COUNT_OF(values); index++)
        detail.values[index] = values[index];
    if (call->thread->gather & GATHER_CALLS)
        event_emit(call->thread, &detail);
}

void uploads_see_texture(struct call *call, struct image image, uint32_t format, uint32_t type, int64_t size_bytes, bool has_data)
{
    struct thread *thread = call->thread;
    if (!(thread->gather & GATHER_HOOKED) || !image_has_texels(image) || (double)image.width * (double)image.height * (double)image.depth > 1e13)
        return;
    struct context *context = callable_context(thread);
    /* A null pointer is the start of the unpack buffer, where one is bound. */
    if (!has_data && context && capabilities_reach(&context->can, 21, 30))
        has_data = bindings_buffer(thread, GL_PIXEL_UNPACK_BUFFER);
    if (size_bytes < 0)
        size_bytes = image.width * image.height * image.depth * format_pixel_bytes(format, type);
    image.name = thread->gather & GATHER_CALLS ? bindings_texture_or(call->thread, image.target, image.name) : 0;
    count_upload(call, image, has_data ? size_bytes : 0);
}

void uploads_see_buffer(struct call *call, uint32_t target, uint32_t name, int64_t size_bytes)
{
    name = call->thread->gather & GATHER_CALLS ? bindings_buffer_or(call->thread, target, name) : 0;
    if (size_bytes >= 0 && size_bytes < 1e13)
        count_upload(call, (struct image){0, name, NOT_MEASURED, NOT_MEASURED, NOT_MEASURED}, size_bytes);
}
