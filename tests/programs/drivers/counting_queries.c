/* Stands in front of the driver, and prints each call to one of QUERIES that is made in the midst of a frame of scene.c.
 * The first frame does not count: until it ends, the probe takes the program for one that never swaps. */
#include <dlfcn.h>
#include <stdio.h>

typedef long function(long, long, long, long, long, long, long);

static int is_mid_frame;

static function *real(const char *name)
{
    function *found = dlsym(RTLD_NEXT, name);
    return found ? found : ((function *(*)(const char *))dlsym(RTLD_NEXT, "eglGetProcAddress"))(name);
}

void glPointSize(float size)
{
    static int marks;
    is_mid_frame = size == 1 && ++marks > 1;
}

#define COUNTED(name)                                                         \
    long name(long a, long b, long c, long d, long e, long f, long g)         \
    {                                                                         \
        printf("%s %s\n", is_mid_frame ? "mid-frame" : "between", #name);     \
        return real(#name)(a, b, c, d, e, f, g);                              \
    }

QUERIES
