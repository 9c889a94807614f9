/* uploading FRAMES ROWS UPLOADS: each frame draws, waits, and then uploads ROWS rows of a texture UPLOADS times.
 * The uploads convert each texel and take most of the frame, so more rows or more uploads plant a regression. */
#include "common.h"

enum { WIDTH = 1024, HEIGHT = 512, DRAWS = 20 };

int main(int count, char **arguments)
{
    CHECK(count == 4);
    int frames = atoi(arguments[1]), rows = atoi(arguments[2]), uploads = atoi(arguments[3]);
    CHECK(rows <= HEIGHT);
    open_gl(COMPATIBILITY, 64, 64);
    static float texels[HEIGHT * WIDTH * 4];
    memset(texels, 0x3e, sizeof texels);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, WIDTH, HEIGHT, 0, GL_RGBA, GL_FLOAT, texels);
    glEnableClientState(GL_VERTEX_ARRAY);
    glVertexPointer(2, GL_FLOAT, 0, (float[]){-1, -1, 1, -1, 0, 1});

    for (int frame = 0; frame < frames; frame++) {
        glClear(GL_COLOR_BUFFER_BIT);
        for (int draw = 0; draw < DRAWS; draw++) {
            glColor3f((float)draw / DRAWS, 0, 1);
            glDrawArrays(GL_TRIANGLES, 0, 3);
        }
        glFinish();
        for (int upload = 0; upload < uploads; upload++)
            glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, WIDTH, rows, GL_RGBA, GL_FLOAT, texels);
        swap();
    }
}
