/* three FRAMES [es]: programs that cost about 1 : 10 : 100, each in a debug group. Every other frame times each draw
 * with glFinish, and prints that. */
#include "gpu/scene.h"

enum { SIDE = 256 };

int main(int count, char **arguments)
{
    enum profile profile = count > 2 ? GLES : CORE;
    const char *names[] = {"light", "middle", "heavy"};
    const int rounds[] = {3, 32, 320};
    GLuint programs[3];
    open_gl(profile, SIDE, SIDE);
    watch_errors();
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE);
    for (int index = 0; index < 3; index++)
        glObjectLabel(GL_PROGRAM, programs[index] = costly_program(profile, rounds[index]), -1, names[index]);
    for (int frame = 0; frame < atoi(arguments[1]); frame++) {
        for (int index = 0; index < 3; index++) {
            glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, names[index]);
            glUseProgram(programs[index]);
            int64_t start_ns = now_ns();
            fill();
            if (frame % 2) {
                glFinish();
                printf("%lld%c", (long long)(now_ns() - start_ns), index == 2 ? '\n' : ' ');
            }
            glPopDebugGroup();
        }
        glFinish();
        swap();
    }
    return debug_errors;
}
