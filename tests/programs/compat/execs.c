/* execs WAY PROGRAM: draws one frame, drops LD_PRELOAD, and starts the program in that way. */
#include <spawn.h>
#include <sys/wait.h>

#include "common.h"

int main(int count, char **arguments)
{
    CHECK(count == 3);
    open_gl(COMPATIBILITY, 4, 4);
    glLineWidth(2);
    swap();
    unsetenv("LD_PRELOAD");
    pid_t child;
    if (strcmp(arguments[1], "execv") == 0)
        execv(arguments[2], arguments + 2);
    else
        CHECK(posix_spawnp(&child, arguments[2], NULL, NULL, arguments + 2, environ) == 0);
    CHECK(wait(NULL) > 0);
}
