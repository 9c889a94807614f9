/* Runs of like draws, cut by each thing that starts a new pass or sum. It prints nothing. */
#include "common.h"
#include "glprof.h"

static void draw(int count, int vertices)
{
    while (count-- > 0) {
        glBindTexture(GL_TEXTURE_2D, 1 + count % 2);
        glDrawArraysInstanced(GL_TRIANGLES, 0, vertices, 1 + count % 2);
    }
}

int main(void)
{
    open_gl(COMPATIBILITY, 16, 16);
    GLuint renderbuffer = 1, framebuffer = 1, list = 1, programs[2];
    glBindRenderbuffer(GL_RENDERBUFFER, renderbuffer);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 8, 8);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, renderbuffer);
    for (int index = 0; index < 2; index++)
        programs[index] = make_program("void main() { gl_Position = vec4(0); }", "void main() { gl_FragColor = vec4(1); }");
    swap();
    for (int frame = 0; frame < 8; frame++) {
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
        glUseProgram(programs[0]);
        draw(10, 3);
        glUseProgram(programs[1]);
        draw(10, 6);
        glBindFramebuffer(GL_FRAMEBUFFER, 0);
        draw(30, 9);
        glprof_zone_begin("zone");
        draw(40, 12);
        glprof_zone_end();
        draw(50, 15);
        glFlush();
        draw(60, 18);
        glNewList(list, GL_COMPILE);
        glDrawArrays(GL_TRIANGLES, 0, 0);
        glEndList();
        draw(70, 21);
        swap();
    }
    glFinish();
    swap();
}
