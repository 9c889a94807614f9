/* Draws a frame for each line on stdin, answers with the line, and prints each signal that it gets. The line "flood"
 * makes more calls than a ring holds, and "default" gives up the handlers. */
#include <signal.h>

#include "common.h"

static void tell(int number)
{
    char text[32];
    CHECK(write(1, text, snprintf(text, sizeof text, "signal %d\n", number)) > 0);
}

static void handle_signals(void (*handler)(int))
{
    for (int *number = (int[]){SIGHUP, SIGINT, SIGTERM, SIGUSR1, 0}; *number; number++)
        signal(*number, handler);
}

int main(void)
{
    open_gl(COMPATIBILITY, 4, 4);
    handle_signals(tell);
    setlinebuf(stdout);
    printf("ready %d\n", getpid());
    for (char line[64]; fgets(line, sizeof line, stdin); fputs(line, stdout)) {
        if (strcmp(line, "default\n") == 0)
            handle_signals(SIG_DFL);
        for (int call = strcmp(line, "flood\n") == 0 ? 9000000 : 1; call > 0; call--) {
            glDepthMask(GL_TRUE);
            if (call % 3000 == 1)
                swap();
        }
    }
    return 7;
}
