/* counted [FRAMES]: frame i calls glDepthMask 1 + i % 5 times and glCullFace 1 + i % 7 times, then swaps. So the calls of
 * one frame tell those of all that follow. */
#include "common.h"

int main(int count, char **arguments)
{
    open_gl(COMPATIBILITY, 16, 16);
    for (long frame = 0; count < 2 || frame < atol(arguments[1]); frame++) {
        for (int call = 0; call <= frame % 5; call++)
            glDepthMask(GL_TRUE);
        for (int call = 0; call <= frame % 7; call++)
            glCullFace(GL_BACK);
        usleep(10000);
        swap();
    }
}
