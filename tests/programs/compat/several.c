/* Two named threads with a window and a context each. "left" draws 6 frames of glClear, "right" 4 of glLineWidth, and
 * then "right" makes a third context, in which it calls glPointSize twice. */
#include <pthread.h>

#include "common.h"
#include <GL/glx.h>

static pthread_barrier_t both;

static void *draw(void *name)
{
    pthread_setname_np(pthread_self(), name);
    int is_left = strcmp(name, "left") == 0;
    /* In turn, so that the contexts and windows have known numbers. */
    if (!is_left)
        pthread_barrier_wait(&both);
    Display *x = XOpenDisplay(NULL);
    XVisualInfo *visual = glXChooseVisual(x, 0, (int[]){GLX_RGBA, GLX_DOUBLEBUFFER, None});
    XSetWindowAttributes attributes = {.colormap = XCreateColormap(x, DefaultRootWindow(x), visual->visual, AllocNone)};
    Window window = XCreateWindow(x, DefaultRootWindow(x), 0, 0, 64, 64, 0, visual->depth, InputOutput, visual->visual,
                                  CWColormap | CWBorderPixel, &attributes);
    CHECK(glXMakeCurrent(x, window, glXCreateContext(x, visual, NULL, True)));
    for (int frame = 0; frame < (is_left ? 6 : 4); frame++) {
        is_left ? glClear(GL_COLOR_BUFFER_BIT) : glLineWidth(2);
        glXSwapBuffers(x, window);
        /* The first lets "right" begin. The others keep them in step, so that the windows are rivals. */
        if (frame < 5)
            pthread_barrier_wait(&both);
    }
    if (!is_left) {
        CHECK(glXMakeCurrent(x, window, glXCreateContext(x, visual, NULL, True)));
        glPointSize(2);
        glPointSize(3);
    }
    glXMakeCurrent(x, None, NULL);
    return NULL;
}

int main(void)
{
    XInitThreads();
    pthread_barrier_init(&both, NULL, 2);
    pthread_t left, right;
    pthread_create(&left, NULL, draw, "left");
    pthread_create(&right, NULL, draw, "right");
    pthread_join(left, NULL);
    pthread_join(right, NULL);
}
