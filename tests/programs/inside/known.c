/* known FRAMES BUSY_US SLEEP_US: in each frame, two calls of slow_driver.c. Prints how long the busy one took. */
#include <dlfcn.h>

#include "common.h"

static __attribute__((noinline)) void load_level(float busy_us)
{
    glLineWidth(busy_us); /* The tests know this line. */
    printf("%lld\n", (long long)*(int64_t *)dlsym(RTLD_DEFAULT, "took_ns"));
}

int main(int count, char **arguments)
{
    open_gl(COMPATIBILITY, 16, 16);
    setlinebuf(stdout);
    for (int frame = 0; frame < atoi(arguments[1]); frame++) {
        load_level(atof(arguments[2]));
        glPointSize(atof(arguments[3]));
        swap();
    }
}
