/* execs WAY PROGRAM: draws one frame, drops LD_PRELOAD, and starts the program in that way. */
#include <fcntl.h>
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
    char *path = arguments[2], command[4096];
    snprintf(command, sizeof command, "'%s'", path);
#define WAY(name, ...) if (strcmp(arguments[1], #name) == 0) name(__VA_ARGS__)
    WAY(execv, path, arguments + 2);
    WAY(execl, path, path, NULL);
    WAY(execlp, path, path, NULL);
    WAY(execle, path, path, NULL, environ);
    WAY(fexecve, open(path, O_RDONLY), arguments + 2, environ);
    WAY(execveat, AT_FDCWD, path, arguments + 2, environ, 0);
    WAY(posix_spawnp, &child, path, NULL, NULL, arguments + 2, environ);
    WAY(system, command);
    WAY(popen, command, "w");
    wait(NULL);
}
