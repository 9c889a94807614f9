/* asks_glx LIBRARY GETTER: three frames in a window, with every function from that GetProcAddress. */
#include <dlfcn.h>

#include "common.h"
#include <GL/glx.h>

#define CALL(name) ((typeof(name) *)ask(#name))

int main(int count, char **arguments)
{
    CHECK(count == 3);
    void *(*ask)(const char *) = dlsym(dlopen(arguments[1], RTLD_LAZY), arguments[2]);
    ask = ask(arguments[2]);
    printf("%d %d\n", !ask("glNoSuchFunction"), !ask("glXNoSuchFunction"));
    Display *x = XOpenDisplay(NULL);
    XVisualInfo *visual = CALL(glXChooseVisual)(x, 0, (int[]){GLX_RGBA, GLX_DOUBLEBUFFER, None});
    XSetWindowAttributes attributes = {.colormap = XCreateColormap(x, DefaultRootWindow(x), visual->visual, AllocNone)};
    Window window = XCreateWindow(x, DefaultRootWindow(x), 0, 0, 64, 64, 0, visual->depth, InputOutput, visual->visual,
                                  CWColormap | CWBorderPixel, &attributes);
    CHECK(CALL(glXMakeCurrent)(x, window, CALL(glXCreateContext)(x, visual, NULL, True)));
    for (int frame = 0; frame < 3; frame++) {
        uint8_t pixel[4];
        CALL(glClearColor)(1, 0, 0, 1);
        CALL(glClear)(GL_COLOR_BUFFER_BIT);
        CALL(glReadPixels)(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel);
        CALL(glXSwapBuffers)(x, window);
    }
}
