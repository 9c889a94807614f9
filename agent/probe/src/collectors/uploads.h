/* How many bytes each upload sends, for the counters and for the details of a call. */
#pragma once

#include "core/call.h"
#include "gl/formats.h"

/* `size_bytes` is for compressed data; otherwise it is NOT_MEASURED, and format and type give it. */
void uploads_see_texture(struct call *call, struct image image, uint32_t format, uint32_t type, int64_t size_bytes, bool has_data);
void uploads_see_buffer(struct call *call, uint32_t target, uint32_t name, int64_t size_bytes);
void uploads_see_whole_map(struct call *call, uint32_t target, uint32_t name);
void uploads_see_storage(struct call *call, uint32_t target, uint32_t name, uint32_t flags);
