/* held [WORD…]: draws the same frame for ever, through every kind of pointer that a program can hold, and checks its
 * picture. It prints "ready", and answers each line on stdin with its count of frames.
 *
 *   glx      a window, and not an EGL pbuffer        damage   swaps by an extension
 *   idle     stops drawing once it is ready          finish   never swaps
 *   worker   a second thread draws, and never swaps  busy     threads that make it hard to attach
 *
 * The lines "load", "rebind" and "exec" have it load one more GL library, make its context current again, or leave. */
#include "common.h"

#include <GL/glx.h>
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>

static char **words;
static Display *x_display;
static Window window;
static GLXContext glx_context;
static pthread_barrier_t turns;

static int has(const char *word)
{
    for (char **given = words; *given; given++)
        if (strcmp(*given, word) == 0)
            return 1;
    return 0;
}

static void *exported(const char *library, const char *name)
{
    void *found = dlsym(dlopen(library, RTLD_LAZY), name);
    CHECK(found);
    return found;
}

static void *looked_up(const char *name)
{
    return x_display ? glXGetProcAddress((const GLubyte *)name) : eglGetProcAddress(name);
}

static void open_window(void)
{
    CHECK(x_display = XOpenDisplay(NULL));
    XVisualInfo *visual = glXChooseVisual(x_display, 0, (int[]){GLX_RGBA, GLX_DOUBLEBUFFER, None});
    Window root = DefaultRootWindow(x_display);
    XSetWindowAttributes attributes = {.colormap = XCreateColormap(x_display, root, visual->visual, AllocNone)};
    window = XCreateWindow(x_display, root, 0, 0, 16, 16, 0, visual->depth, InputOutput, visual->visual, CWColormap,
                           &attributes);
    CHECK(glXMakeCurrent(x_display, window, glx_context = glXCreateContext(x_display, visual, NULL, True)));
}

static void *work(void *unused)
{
    open_gl(COMPATIBILITY, 16, 16);
    for (;;) {
        pthread_barrier_wait(&turns);
        glLineWidth(2);
        glFlush();
        pthread_barrier_wait(&turns);
    }
    return unused;
}

static void *allocate(void *unused)
{
    for (void *blocks[64] = {0};;) {
        int slot = rand() % 64;
        free(blocks[slot]);
        blocks[slot] = malloc(2000 + rand() % 50000); /* Too big for the cache that needs no lock. */
    }
    return unused;
}

static void *load(void *unused)
{
    for (;;) {
        void *library = dlopen("libresolv.so.2", RTLD_NOW);
        CHECK(library && dlclose(library) == 0);
    }
    return unused;
}

static void *ask(void *unused)
{
    for (;;)
        CHECK(!eglGetCurrentContext() && eglQueryAPI() == EGL_OPENGL_ES_API);
    return unused;
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void *breed(void *unused)
{
    for (pthread_t child;; usleep(1000))
        CHECK(pthread_create(&child, NULL, do_nothing, NULL) == 0 && pthread_join(child, NULL) == 0 && !raise(SIGUSR1));
    return unused;
}

static void ignore(int number)
{
    (void)number;
}

int main(int count, char **arguments)
{
    words = arguments + (count > 0);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* So that the tests pass under any user where ptrace_scope is 1. */
    has("glx") ? open_window() : open_gl(COMPATIBILITY, 16, 16);
    void (*depth_mask)(GLboolean) = exported("libOpenGL.so.0", "glDepthMask"), (*late_depth_func)(GLenum) = NULL;
    void (*front_face)(GLenum) = looked_up("glFrontFace"), (*color)(float, float, float, float) = looked_up("glClearColor");
    void (*active_texture_arb)(GLenum) = looked_up("glActiveTextureARB");
    int (*query_renderer)(int, unsigned *) = looked_up("glXQueryCurrentRendererIntegerMESA");
    PFNEGLCREATESYNCKHRPROC create_sync = looked_up("eglCreateSyncKHR");
    PFNEGLDESTROYSYNCKHRPROC destroy_sync = looked_up("eglDestroySyncKHR");
    PFNEGLSWAPBUFFERSWITHDAMAGEKHRPROC swap_with_damage = looked_up("eglSwapBuffersWithDamageKHR");

    pthread_t thread;
    pthread_barrier_init(&turns, NULL, 2);
    if (has("worker"))
        pthread_create(&thread, NULL, work, NULL);
    signal(SIGUSR1, ignore);
    void *(*busy[])(void *) = {allocate, load, ask, breed};
    for (int task = 0; has("busy") && task < 4; task++)
        pthread_create(&thread, NULL, busy[task], NULL);

    for (long frame = 0;; frame++) {
        depth_mask(GL_TRUE);
        glDepthMask(GL_TRUE);
        front_face(GL_CCW);
        active_texture_arb(GL_TEXTURE0);
        glActiveTexture(GL_TEXTURE0);
        if (late_depth_func)
            late_depth_func(GL_LESS);
        color(frame % 2, 0, 1, 1);
        glClear(GL_COLOR_BUFFER_BIT);
        uint8_t pixel[4];
        glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel);
        CHECK(pixel[0] == frame % 2 * 255 && pixel[2] == 255 && glGetError() == GL_NO_ERROR);
        for (int step = 0; has("worker") && step < 2; step++)
            pthread_barrier_wait(&turns);

        if (has("finish")) {
            glFinish();
        } else if (x_display) {
            unsigned values[3];
            CHECK(glXGetCurrentContext() == glx_context && query_renderer(GLX_RENDERER_VERSION_MESA, values));
            glXSwapBuffers(x_display, window);
        } else {
            CHECK(eglGetCurrentContext() == context && destroy_sync(display, create_sync(display, EGL_SYNC_FENCE_KHR, NULL)));
            CHECK(has("damage") ? swap_with_damage(display, surface, NULL, 0) : eglSwapBuffers(display, surface));
        }

        if (frame == 0) {
            puts("ready");
            fflush(stdout);
        }
        /* The thread that draws is in malloc much of the time too. */
        for (int block = 0; has("busy") && block < 20000; block++) {
            void *volatile memory = malloc(2000 + block);
            free(memory);
        }
        char line[16] = "";
        if (poll(&(struct pollfd){0, POLLIN, 0}, 1, has("idle") ? -1 : 2) > 0) {
            if (read(0, line, sizeof line - 1) <= 0)
                return 0;
            if (strcmp(line, "load\n") == 0)
                late_depth_func = exported("libGLESv2.so.2", "glDepthFunc");
            if (strcmp(line, "rebind\n") == 0)
                CHECK(eglMakeCurrent(display, NULL, NULL, NULL) && eglMakeCurrent(display, surface, surface, context));
            printf("%ld\n", frame);
            fflush(stdout);
            if (strcmp(line, "exec\n") == 0)
                execlp("sleep", "sleep", "100", NULL);
        }
    }
}
