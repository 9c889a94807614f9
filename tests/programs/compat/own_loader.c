/* Finds GL with the C library's own dlsym, draws, and stays for a moment. */
#include "scene.h"

static void *find(const char *name)
{
    void *(*look_up)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    return look_up(dlopen(name[0] == 'e' ? "libEGL.so.1" : "libOpenGL.so.0", RTLD_LAZY), name);
}

int main(void)
{
    draw_scene(EGL_OPENGL_API);
    sleep(2);
}
