/* routes WHAT: less usual ways to name things, to upload and to present. */
#include "gpu/scene.h"

#include <GL/glx.h>
#include <pthread.h>
#include <sys/prctl.h>

enum { FRAMES = 20, MIB = 1 << 20 };

static void push(const char *format, int number)
{
    char name[64];
    snprintf(name, sizeof name, format, number);
    glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, name);
}

static void numbered(int frames)
{
    for (int frame = 0; frame < frames; frame++) {
        push("Frame %d", frame);
        for (int cascade = 0; cascade < 2; cascade++) {
            push("cascade %d", cascade);
            glClear(GL_COLOR_BUFFER_BIT);
            glPopDebugGroup();
        }
        glPopDebugGroup();
        swap();
    }
}

static void *short_job(void *unused)
{
    eglReleaseThread();
    return NULL;
}

/* More threads, labels and zones come and go than could be kept, and then it draws for ever. */
static void churn(void)
{
    GLuint texture;
    for (int turn = 0; turn < 17000; turn++) {
        glGenTextures(1, &texture);
        glBindTexture(GL_TEXTURE_2D, texture);
        glObjectLabel(GL_TEXTURE, texture, -1, turn ? "tile" : "atlas");
        glDeleteTextures(turn > 0, &texture);
        pthread_t thread;
        if (turn < 1500)
            CHECK(pthread_create(&thread, NULL, short_job, NULL) == 0 && pthread_join(thread, NULL) == 0);
    }
    for (int turn = 0; turn < 70000; turn++) {
        glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, 4, (char[]){'a' + turn % 26, 'a' + turn / 26 % 26, 'a' + turn / 676 % 26, 'a' + turn / 17576});
        glPopDebugGroup();
    }
    for (int frame = 0;; frame++, usleep(5000)) {
        if (frame == 1)
            puts("ready"), fflush(stdout);
        push("late", 0);
        glPopDebugGroup();
        swap();
    }
}

static void two_contexts(void)
{
    EGLContext other = make_context(COMPATIBILITY, NULL);
    for (int frame = 0; frame < FRAMES; frame++) {
        push("short", 0);
        eglMakeCurrent(display, surface, surface, other);
        push("long", 0);
        eglMakeCurrent(display, surface, surface, context);
        glPopDebugGroup();
        eglMakeCurrent(display, surface, surface, other);
        spin_ns(5000000);
        glPopDebugGroup();
        eglMakeCurrent(display, surface, surface, context);
        swap();
    }
}

/* One MiB a frame, by each of three routes in turn. */
static void upload(void)
{
    static char data[MIB];
    glBindTexture(GL_TEXTURE_2D, 1);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 512, 512);
    glBindBuffer(GL_ARRAY_BUFFER, 1);
    glBufferData(GL_ARRAY_BUFFER, MIB, NULL, GL_STREAM_DRAW);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 2);
    GLbitfield lasting = GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
    glBufferStorage(GL_PIXEL_UNPACK_BUFFER, MIB, NULL, lasting);
    void *mapped = glMapBufferRange(GL_PIXEL_UNPACK_BUFFER, 0, MIB, lasting);
    for (int route = 0; route < 3; route++, swap()) {
        glBindBuffer(GL_PIXEL_UNPACK_BUFFER, route);
        if (route == 0)
            CHECK(memcpy(glMapBuffer(GL_ARRAY_BUFFER, GL_WRITE_ONLY), data, MIB) && glUnmapBuffer(GL_ARRAY_BUFFER));
        if (route == 1)
            glBufferSubData(GL_PIXEL_UNPACK_BUFFER, 0, MIB, data);
        if (route == 2)
            memcpy(mapped, data, MIB);
        if (route > 0)
            glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 512, 512, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    }
}

static void many_draws(void)
{
    glUseProgram(costly_program(COMPATIBILITY, 0));
    for (int frame = 0; frame < 3; frame++, swap())
        for (int draw = 0; draw < 20000; draw++)
            glDrawArrays(GL_TRIANGLES, 0, 0);
    glFinish();
    swap();
}

/* Copies parts of a window to the screen; or swaps a window that is gone, and then makes an error of its own. */
static void in_window(bool is_gone)
{
    Display *server = XOpenDisplay(NULL);
    XVisualInfo *visual = glXChooseVisual(server, 0, (int[]){GLX_RGBA, is_gone ? None : GLX_DOUBLEBUFFER, None});
    XSetWindowAttributes with = {.colormap = XCreateColormap(server, DefaultRootWindow(server), visual->visual, AllocNone)};
    Window window = XCreateWindow(server, DefaultRootWindow(server), 0, 0, 40, 30, 0, visual->depth, InputOutput, visual->visual,
                                  CWColormap, &with);
    glXMakeCurrent(server, window, glXCreateContext(server, visual, NULL, True));
    glXSwapBuffers(server, window);
    for (int frame = 1; !is_gone && frame < FRAMES; frame++)
        ((PFNGLXCOPYSUBBUFFERMESAPROC)glXGetProcAddress((const GLubyte *)"glXCopySubBufferMESA"))(server, window, 0, 0, 8, 8);
    if (!is_gone)
        return;
    XDestroyWindow(server, window);
    usleep(1100000);
    glXSwapBuffers(server, window);
    XSync(server, False);
    puts("swapped");
    XMapWindow(server, window);
    XSync(server, False);
}

int main(int count, char **arguments)
{
    const char *what = arguments[1];
    prctl(PR_SET_NAME, "render");
    if (strcmp(what, "copy") == 0 || strcmp(what, "gone") == 0)
        return in_window(what[0] == 'g'), 0;
    open_gl(COMPATIBILITY, 8, 8);
    if (strcmp(what, "numbered") == 0)
        numbered(atoi(arguments[2]));
    if (strcmp(what, "churn") == 0)
        churn();
    if (strcmp(what, "contexts") == 0)
        two_contexts();
    if (strcmp(what, "upload") == 0)
        upload();
    if (strcmp(what, "draws") == 0)
        many_draws();
    CHECK(glGetError() == GL_NO_ERROR);
}
