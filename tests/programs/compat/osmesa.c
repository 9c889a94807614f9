/* Draws with OSMesa, a second GL that does not go through libglvnd. */
#include "common.h"

void *OSMesaCreateContext(GLenum format, void *shared_with);
GLboolean OSMesaMakeCurrent(void *context, void *pixels, GLenum type, int width, int height);

int main(void)
{
    static uint8_t pixels[4][4][4];
    CHECK(OSMesaMakeCurrent(OSMesaCreateContext(GL_RGBA, NULL), pixels, GL_UNSIGNED_BYTE, 4, 4));
    glClearColor(0, 1, 0, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    glFinish();
    CHECK(pixels[0][0][1] == 255);
    return 0;
}
