/* pixels FILE: writes every frame of a scene with shaders, blending, a display list, immediate mode, a texture, debug
 * groups and an offscreen pass. */
#include "common.h"

enum { SIZE = 64, FRAMES = 12 };

static void triangle(float turn)
{
    glBegin(GL_TRIANGLES);
    for (int corner = 0; corner < 3; corner++) {
        glColor4f(corner == 0, corner == 1, corner == 2, 0.6);
        glTexCoord2f(corner & 1, corner >> 1);
        glVertex2f(corner - 1 + turn, corner == 1 ? 0.9 : turn - 0.9);
    }
    glEnd();
}

int main(int count, char **arguments)
{
    FILE *file = count == 2 ? fopen(arguments[1], "wb") : NULL;
    CHECK(file);
    open_gl(COMPATIBILITY, SIZE, SIZE);
    GLuint texture, framebuffer, list = glGenLists(1);
    GLuint rings = make_program("void main() { gl_Position = gl_Vertex; }",
                                "void main() { gl_FragColor = fract(length(gl_FragCoord.xy) * vec4(.1, .2, .3, .4)); }");
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, SIZE, SIZE);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    glNewList(list, GL_COMPILE);
    triangle(0.2);
    glEndList();
    glEnable(GL_BLEND);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
    glClear(GL_COLOR_BUFFER_BIT);
    for (int frame = 0; frame < FRAMES; frame++) {
        glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "offscreen");
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
        glUseProgram(rings);
        glRectf(-1, -1, frame / 10.0, 1);
        glUseProgram(0);
        glPopDebugGroup();
        glBindFramebuffer(GL_FRAMEBUFFER, 0);
        glClear(GL_COLOR_BUFFER_BIT);
        glEnable(GL_TEXTURE_2D);
        triangle(frame / 30.0);
        glDisable(GL_TEXTURE_2D);
        glCallList(list);
        static uint8_t pixels[SIZE][SIZE][4];
        glReadPixels(0, 0, SIZE, SIZE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
        fwrite(pixels, sizeof pixels, 1, file);
        swap();
        CHECK(glGetError() == GL_NO_ERROR);
    }
}
