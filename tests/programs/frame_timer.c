/* Preloaded, with FUNCTION defined as an Xlib function that the program calls once a frame. It times frames the same
 * way under any profiler or none: after a second of warming up, for two seconds. Then it ends the program. */
#include <dlfcn.h>

#include "common.h"

#define TEXT_OF(name) #name
#define NAME_OF(name) TEXT_OF(name)

int FUNCTION(void *x_display, int argument)
{
    static int (*real)(void *, int);
    static int64_t first_ns, start_ns, frames;
    int64_t time_ns = now_ns();
    real = real ? real : dlsym(RTLD_NEXT, NAME_OF(FUNCTION));
    first_ns = first_ns ? first_ns : time_ns;
    if (!start_ns && time_ns - first_ns > 1000000000)
        start_ns = time_ns;
    else if (start_ns && ++frames && time_ns - start_ns > 2000000000) {
        printf("{\"frame_ns\": %lld}\n", (long long)((time_ns - start_ns) / frames));
        fflush(stdout);
        _exit(0);
    }
    return real(x_display, argument);
}
