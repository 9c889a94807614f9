/* Attaching is for 64-bit programs, so no function is ever found to be movable. */
#include "attach/trampoline.h"

#if defined(__i386__)
uint8_t *trampoline_site(void *function)
{
    return function;
}

const uint8_t *trampoline_jump_target(const uint8_t *site)
{
    return NULL;
}

void trampoline_write_jump(uint8_t *site, const void *target) {}

size_t trampoline_write_far_jump(uint8_t *at, const void *target)
{
    return 0;
}

size_t trampoline_write_bridge(uint8_t *at, const uint8_t *site)
{
    return 0;
}
#endif
