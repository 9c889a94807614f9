/* Gets every function from eglGetProcAddress, which it gets from itself. */
#include "scene.h"

static void *find(const char *name)
{
    static PFNEGLGETPROCADDRESSPROC ask;
    if (!ask)
        ask = (PFNEGLGETPROCADDRESSPROC)eglGetProcAddress("eglGetProcAddress");
    return ask(name);
}

int main(void)
{
    printf("%d %d %d\n", !find("glNoSuchFunction"), !find("eglNoSuchFunction"), !find("malloc"));
    draw_scene(EGL_OPENGL_API);
}
