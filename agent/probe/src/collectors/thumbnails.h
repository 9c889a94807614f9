/* The `thumbnails` level: small pictures of frames, read into a pixel buffer before a swap, and fetched from it
 * once a fence has passed. */
#pragma once

#include "core/call.h"

/* The program is about to use these buffer names, which it may never have generated. */
void thumbnails_give_up(struct call *call, int32_t count, const uint32_t *names);
