/* Forks between its frames. One child never uses GL, one makes calls of its own, and one becomes `env`. */
#include <sys/wait.h>

#include "common.h"

int main(void)
{
    open_gl(COMPATIBILITY, 4, 4);
    for (int frame = 0, status; frame < 3; frame++) {
        glDepthMask(GL_TRUE);
        if (fork() == 0) {
            for (int call = 0; frame == 1 && call < 1000; call++)
                glFrontFace(GL_CW);
            if (frame == 2)
                execlp("env", "env", NULL);
            _exit(0);
        }
        CHECK(wait(&status) > 0 && status == 0);
        glDepthMask(GL_FALSE);
        swap();
    }
}
