/* Small pictures of frames: read into a pixel buffer before a swap, and fetched from it once a fence has passed. */
#pragma once

#include "call.h"

struct thumbnail {
    uint32_t buffer; /* 0 while none is under way. */
    void *fence;
    uint64_t taken;
    uint32_t surface;
    int32_t width, height;
};

void thumbnail_take(struct thread *thread, uint32_t surface, int32_t width, int32_t height);
void thumbnail_fetch(struct thread *thread);

/* The program is about to use these buffer names, which it may never have generated. */
void thumbnail_give_up(struct call *call, int32_t count, const uint32_t *names);
