/* What a swap shows of its surface: which it is, its size and its swap interval. */
#pragma once

#include "gl/context.h"

/* Before a swap that ends a frame, once `call->surface` is known. */
DECLARE_HOOK(swap_starting, struct call *call);

void swap_before(struct call *call, uintptr_t surface);
void swap_after(struct call *call, enum api api, void *display);
void swap_see_interval(struct call *call, int32_t interval);
