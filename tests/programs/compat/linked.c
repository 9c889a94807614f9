/* The scene of scene.h, by plain calls. Built as a library, it is a plugin. */
#include "common.h"

#ifdef AT_LOAD
__attribute__((constructor))
#endif
int main(void)
{
    open_gl(COMPATIBILITY, 4, 4);
    for (int frame = 0; frame < 3; frame++) {
        uint8_t pixel[4] = {0};
        glClearColor(1, 0, 0, 1);
        glClear(GL_COLOR_BUFFER_BIT);
        glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel);
        CHECK(pixel[0] == 255);
        swap();
    }
    return 0;
}
