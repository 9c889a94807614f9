/* ends HOW: two frames and 777 more calls, and then an end with no clean-up. */
#include <signal.h>
#include <sys/resource.h>

#include "common.h"

int main(int count, char **arguments)
{
    CHECK(count == 2);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    open_gl(COMPATIBILITY, 4, 4);
    swap();
    swap();
    for (int call = 0; call < 777; call++)
        glDepthMask(GL_TRUE);
    if (strcmp(arguments[1], "_exit") == 0)
        _exit(3);
    if (strcmp(arguments[1], "crash") == 0)
        glColor4fv((float *)8);
    raise(SIGKILL);
}
