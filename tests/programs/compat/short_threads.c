/* Starts 3,000 threads that each make two calls, checks errno around every call, and prints how much it has mapped. */
#include <errno.h>
#include <pthread.h>

#include "common.h"

#define KEEPS_ERRNO(call) (errno = EDOM, call, CHECK(errno == EDOM))

static void *work(void *unused)
{
    KEEPS_ERRNO(glDepthMask(GL_TRUE));
    KEEPS_ERRNO(glFlush());
    return unused;
}

int main(void)
{
    work(NULL);
    open_gl(COMPATIBILITY, 4, 4);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
    for (int round = 0; round < 750; round++) {
        pthread_t threads[4];
        for (int index = 0; index < 4; index++)
            CHECK(pthread_create(&threads[index], &small, work, NULL) == 0);
        for (int index = 0; index < 4; index++)
            pthread_join(threads[index], NULL);
        KEEPS_ERRNO(glDepthFunc(GL_LESS));
        swap();
    }
    int shared = 0;
    char line[512];
    for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);)
        shared += strstr(line, "memfd:glprof") != NULL;
    printf("%d\n", shared);
}
