/* Draws with OSMesa, a second GL that does not go through libglvnd. */
#include <dlfcn.h>

#include "common.h"

void (*OSMesaGetProcAddress(const char *name))(void);
void *OSMesaCreateContext(GLenum format, void *shared_with);
GLboolean OSMesaMakeCurrent(void *context, void *pixels, GLenum type, int width, int height);

int main(void)
{
    static uint8_t pixels[4][4][4];
    CHECK(OSMesaMakeCurrent(OSMesaCreateContext(GL_RGBA, NULL), pixels, GL_UNSIGNED_BYTE, 4, 4));
    glClearColor(0, 1, 0, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    OSMesaGetProcAddress("glFlush")();
    ((typeof(OSMesaGetProcAddress) *)dlsym(dlopen("libOSMesa.so.8", RTLD_LAZY), "OSMesaGetProcAddress"))("glFinish")();
    CHECK(pixels[0][0][1] == 255);
    return 0;
}
