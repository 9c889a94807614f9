/* waiting FRAMES WAIT_US WAITS: each frame draws, and then spends WAIT_US inside glDebugMessageInsert, WAITS times.
 * The call sleeps in the debug callback, as one that waits for a GPU would, so the CPU's speed hardly matters. */
#include "common.h"

static void GLAPIENTRY wait(GLenum source, GLenum type, GLuint id, GLenum severity, GLsizei length, const GLchar *text,
                            const void *wait_us)
{
    usleep(*(const int *)wait_us);
}

int main(int count, char **arguments)
{
    CHECK(count == 4);
    int frames = atoi(arguments[1]), wait_us = atoi(arguments[2]), waits = atoi(arguments[3]);
    open_gl(COMPATIBILITY, 16, 16);
    glEnable(GL_DEBUG_OUTPUT);
    glEnable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
    glDebugMessageCallback(wait, &wait_us);
    for (int frame = 0; frame < frames; frame++) {
        usleep(1000);
        glClear(GL_COLOR_BUFFER_BIT);
        glRectf(-1, -1, 0, 0);
        glFinish();
        for (int done = 0; done < waits; done++)
            glDebugMessageInsert(GL_DEBUG_SOURCE_APPLICATION, GL_DEBUG_TYPE_OTHER, 1, GL_DEBUG_SEVERITY_HIGH, -1, "wait");
        swap();
    }
}
