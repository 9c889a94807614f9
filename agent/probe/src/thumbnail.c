#include "thumbnail.h"

#include <stdlib.h>

#include "inject.h"
#include "note.h"

enum { PER_SECOND = 4, LONGER_SIDE = 160, SAMPLES_A_SIDE = 2 };

static const uint32_t packing[] = {GL_PACK_ROW_LENGTH, GL_PACK_SKIP_ROWS, GL_PACK_SKIP_PIXELS, GL_PACK_ALIGNMENT};
static const int32_t tight_packing[] = {0, 0, 0, 4};

static void drop(struct thumbnail *thumbnail)
{
    INJECT(glDeleteSync)(thumbnail->fence);
    INJECT(glDeleteBuffers)(1, &thumbnail->buffer);
    thumbnail->buffer = 0;
}

static void read_pixels(struct thumbnail *thumbnail)
{
    int32_t packed_before[COUNT_OF(packing)];
    uint32_t buffer_before = (uint32_t)inject_integer(GL_PIXEL_PACK_BUFFER_BINDING);
    for (size_t index = 0; index < COUNT_OF(packing); index++) {
        packed_before[index] = inject_integer(packing[index]);
        INJECT(glPixelStorei)(packing[index], tight_packing[index]);
    }
    INJECT(glGenBuffers)(1, &thumbnail->buffer);
    INJECT(glBindBuffer)(GL_PIXEL_PACK_BUFFER, thumbnail->buffer);
    INJECT(glBufferData)(GL_PIXEL_PACK_BUFFER, (intptr_t)thumbnail->width * thumbnail->height * 4, NULL, GL_STREAM_READ);
    INJECT(glReadPixels)(0, 0, thumbnail->width, thumbnail->height, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    thumbnail->fence = INJECT(glFenceSync)(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    INJECT(glBindBuffer)(GL_PIXEL_PACK_BUFFER, buffer_before);
    for (size_t index = 0; index < COUNT_OF(packing); index++)
        INJECT(glPixelStorei)(packing[index], packed_before[index]);
}

void thumbnail_take(struct thread *thread, uint32_t surface, int32_t width, int32_t height)
{
    struct context *context = inject_context(thread);
    uint64_t now = clock_ticks();
    if (!context || context->thumbnail.buffer || now - context->thumbnail.taken < clock_ticks_per_second / PER_SECOND)
        return;
    if (!abilities_reach(&context->can, 32, 30)) {
        NOTE_CAVEAT_ONCE("There are no thumbnails: reading them without a stall takes OpenGL 3.2 or GLES 3.0.");
        return;
    }
    context->thumbnail = (struct thumbnail){.taken = now, .surface = surface, .width = width, .height = height};
    uint32_t framebuffer_before = (uint32_t)inject_integer(GL_READ_FRAMEBUFFER_BINDING);
    if (framebuffer_before)
        INJECT(glBindFramebuffer)(GL_READ_FRAMEBUFFER, 0);
    bool is_readable = INJECT(glCheckFramebufferStatus)(GL_READ_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE &&
                       inject_integer(GL_READ_BUFFER) != GL_NONE;
    /* GLES will not read a floating-point surface as bytes. */
    if (is_readable && context->can.is_es) {
        int32_t type = inject_integer(GL_IMPLEMENTATION_COLOR_READ_TYPE);
        is_readable = type != GL_FLOAT && type != GL_HALF_FLOAT && type != GL_HALF_FLOAT_OES;
    }
    if (is_readable)
        read_pixels(&context->thumbnail);
    if (framebuffer_before)
        INJECT(glBindFramebuffer)(GL_READ_FRAMEBUFFER, framebuffer_before);
}

static void shrink_and_send(const struct thumbnail *thumbnail, const uint8_t *pixels)
{
    int64_t longer = thumbnail->width > thumbnail->height ? thumbnail->width : thumbnail->height;
    int64_t wanted = longer < LONGER_SIDE ? longer : LONGER_SIDE;
    int64_t width = (thumbnail->width * wanted + longer - 1) / longer, height = (thumbnail->height * wanted + longer - 1) / longer;
    uint8_t *small = malloc((size_t)(3 * width * height)), *out = small;
    for (int64_t y = height - 1; small && y >= 0; y--) {
        for (int64_t x = 0; x < width; x++) {
            unsigned sums[3] = {0};
            for (int sample = 0; sample < SAMPLES_A_SIDE * SAMPLES_A_SIDE; sample++) {
                int64_t row = (y * SAMPLES_A_SIDE + sample / SAMPLES_A_SIDE) * thumbnail->height / (height * SAMPLES_A_SIDE);
                int64_t column = (x * SAMPLES_A_SIDE + sample % SAMPLES_A_SIDE) * thumbnail->width / (width * SAMPLES_A_SIDE);
                for (int channel = 0; channel < 3; channel++)
                    sums[channel] += pixels[4 * (row * thumbnail->width + column) + channel];
            }
            for (int channel = 0; channel < 3; channel++)
                *out++ = (uint8_t)(sums[channel] / (SAMPLES_A_SIDE * SAMPLES_A_SIDE));
        }
    }
    if (!small)
        return;
    struct note note = note_begin("pixels", 0);
    note_integer(&note, "start", (int64_t)thumbnail->taken);
    note_integer(&note, "surface", thumbnail->surface);
    note_integer(&note, "width", width);
    note_bytes(&note, "rgb", small, (size_t)(3 * width * height));
    note_end(&note);
    free(small);
}

void thumbnail_fetch(struct thread *thread)
{
    struct context *context = inject_context(thread);
    struct thumbnail *thumbnail = context ? &context->thumbnail : NULL;
    if (!thumbnail || !thumbnail->buffer)
        return;
    if (thread->gather & GATHER_THUMBNAILS) {
        if (INJECT(glClientWaitSync)(thumbnail->fence, GL_SYNC_FLUSH_COMMANDS_BIT, 0) == GL_TIMEOUT_EXPIRED)
            return;
        uint32_t buffer_before = (uint32_t)inject_integer(GL_PIXEL_PACK_BUFFER_BINDING);
        INJECT(glBindBuffer)(GL_PIXEL_PACK_BUFFER, thumbnail->buffer);
        intptr_t size_bytes = (intptr_t)thumbnail->width * thumbnail->height * 4;
        const uint8_t *pixels = INJECT(glMapBufferRange)(GL_PIXEL_PACK_BUFFER, 0, size_bytes, GL_MAP_READ_BIT);
        if (pixels) {
            shrink_and_send(thumbnail, pixels);
            INJECT(glUnmapBuffer)(GL_PIXEL_PACK_BUFFER);
        }
        INJECT(glBindBuffer)(GL_PIXEL_PACK_BUFFER, buffer_before);
    }
    drop(thumbnail);
}

void thumbnail_give_up(struct call *call, int32_t count, const uint32_t *names)
{
    struct context *context = call->thread->context;
    for (int32_t index = 0; context && context->thumbnail.buffer && names && index < count; index++)
        if (names[index] == context->thumbnail.buffer && !context->is_in_begin)
            drop(&context->thumbnail);
}
