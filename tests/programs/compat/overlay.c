/* To be preloaded. Draws at each swap, and says at the end how many it saw. OVERLAY_FINDS is how it finds the real
 * swap: "next", "library", or "privately", by the C library's own dlsym as MangoHud does. */
#include <dlfcn.h>

#include "common.h"

static int swaps;

EGLBoolean eglSwapBuffers(EGLDisplay on_display, EGLSurface on_surface)
{
    const char *way = getenv("OVERLAY_FINDS");
    void *(*look_up)(void *, const char *) = way[0] == 'p' ? dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34") : dlsym;
    void *handle = way[0] == 'n' ? RTLD_NEXT : dlopen("libEGL.so.1", RTLD_LAZY);
    PFNEGLSWAPBUFFERSPROC real = look_up(handle, "eglSwapBuffers");
    swaps++;
    glClear(GL_COLOR_BUFFER_BIT);
    glLineWidth(2);
    return real(on_display, on_surface);
}

__attribute__((destructor)) static void tell(void)
{
    if (swaps)
        printf("the overlay saw %d swaps\n", swaps);
}
