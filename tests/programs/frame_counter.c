/* Preloaded, with FUNCTION defined as a library function that the program calls once a frame. It counts frames the same
 * way under any profiler or none, in the file that FRAME_COUNTER names. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#define TEXT_OF(name) #name
#define NAME_OF(name) TEXT_OF(name)

int FUNCTION(void *x_display, int argument)
{
    static int (*real)(void *, int);
    static int64_t *frames;
    if (!real) {
        real = dlsym(RTLD_NEXT, NAME_OF(FUNCTION));
        frames = mmap(NULL, sizeof *frames, PROT_WRITE, MAP_SHARED, open(getenv("FRAME_COUNTER"), O_RDWR), 0);
    }
    ++*frames;
    return real(x_display, argument);
}
