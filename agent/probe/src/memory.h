/* Uploads, and an estimate of what textures and buffers hold.
 *
 * Textures are followed always, since GLES cannot list them later. Buffers are redefined far more often, so they are
 * followed only while `memory` is gathered, and listed when that starts.
 */
#pragma once

#include "call.h"

/* An object is given by its name, or where that is 0 by the target that it is bound to. */
struct image {
    uint32_t target, name;
    int64_t width, height, depth;
};

/* `size_bytes` is for compressed data; otherwise it is NOT_MEASURED, and format and type give it. */
void memory_see_texture_upload(struct call *call, struct image image, uint32_t format, uint32_t type, int64_t size_bytes, bool has_data);
void memory_see_texture_level(struct call *call, struct image image, uint32_t format, int32_t level);
void memory_see_texture_storage(struct call *call, struct image image, uint32_t format, int32_t levels, int32_t samples);
void memory_see_mipmaps(struct call *call, uint32_t target, uint32_t name);
void memory_see_buffer_upload(struct call *call, uint32_t target, uint32_t name, int64_t size_bytes);
void memory_see_buffer_storage(struct call *call, uint32_t target, uint32_t name, int64_t size_bytes);
void memory_see_delete(struct call *call, bool are_textures, int32_t count, const uint32_t *names);

/* At the end of a frame: takes stock, if that is due. */
void memory_take_stock(const struct call *call);
void memory_held(int64_t *texture_bytes, int64_t *buffer_bytes);

/* With the session's lock held. */
void memory_forget_group(uint32_t share_group);
