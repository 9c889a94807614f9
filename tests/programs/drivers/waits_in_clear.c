/* Adds to the real driver only a wait for a 50 Hz display, in glClear. */
#include <dlfcn.h>

#include "common.h"

void glClear(GLbitfield mask)
{
    usleep(20000 - now_ns() / 1000 % 20000);
    ((typeof(glClear) *)dlsym(RTLD_NEXT, "glClear"))(mask);
}
