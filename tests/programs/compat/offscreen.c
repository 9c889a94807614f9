/* offscreen [terminator]: five steps of 60 ms in a context without a surface. Each ends with glFinish, and if asked
 * with glFrameTerminatorGREMEDY. */
#include "common.h"

int main(int count, char **arguments)
{
    (void)arguments;
    open_gl(CORE, 4, 4);
    CHECK(eglMakeCurrent(display, NULL, NULL, context));
    for (int step = 0; step < 5; step++) {
        glDepthMask(GL_TRUE);
        usleep(60000);
        glFinish();
        if (count > 1)
            eglGetProcAddress("glFrameTerminatorGREMEDY")();
    }
}
