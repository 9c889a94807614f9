/* To be preloaded. Like many allocators it finds the next one with dlsym, inside the process's first malloc, which
 * comes before any constructor. It ends the process if that lookup allocates. */
#include <dlfcn.h>
#include <stdlib.h>

void *malloc(size_t size_bytes)
{
    static void *(*next)(size_t);
    static volatile int is_looking;
    if (is_looking)
        abort();
    if (!next) {
        is_looking = 1;
        next = dlsym(RTLD_NEXT, "malloc");
        is_looking = 0;
    }
    return next(size_bytes);
}
