/* steady FRAMES: one draw a frame on GLES. Prints how often it was told of a disjoint timer. */
#include "gpu/scene.h"

int main(int count, char **arguments)
{
    int disjoints = 0;
    open_gl(GLES, 16, 16);
    glUseProgram(costly_program(GLES, 1));
    for (int frame = 0; frame < atoi(arguments[1]); frame++) {
        GLint is_disjoint = 0;
        fill();
        glFinish();
        swap();
        if (getenv("FAULT"))
            glGetIntegerv(0x8fbb, &is_disjoint);
        disjoints += is_disjoint;
    }
    printf("%d\n", disjoints);
    return glGetError();
}
