/* odd CASE [NUMBER]: programs that do one unusual thing each. */
#include <pthread.h>
#include <setjmp.h>
#include <sys/resource.h>

#include "common.h"

static long number;
static jmp_buf back;
static pthread_barrier_t barrier;

__attribute__((noinline)) static void draw(int frames)
{
    while (frames--) {
        glClear(GL_COLOR_BUFFER_BIT);
        swap();
    }
}

static void on_error(GLDEBUGPROC callback)
{
    glEnable(GL_DEBUG_OUTPUT);
    glEnable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
    glDebugMessageCallback(callback, NULL);
}

static void jump_back() { longjmp(back, 1); }
static void never_return() { for (;;) pause(); }

/* With a NUMBER, the stack that the lost call used is left as it was. */
__attribute__((noinline)) static void draw_from_deeper(void)
{
    volatile char room[4096];
    for (int at = 0; at < (number ? 1 : 4096); at++)
        room[at] = 0;
    draw(30 + room[0]);
}

__attribute__((noinline)) static void make_mistake(void)
{
    volatile char room[512] = {0};
    glLineWidth(-1 + room[0]);
    room[0] = 0;
}

static void jump(void)
{
    on_error(jump_back);
    if (!setjmp(back))
        make_mistake();
    draw_from_deeper();
}

static void hang(void)
{
    draw(5);
    on_error(never_return);
    make_mistake();
}

__attribute__((noinline)) static void crash(void)
{
    draw(5);
    usleep(300000);
    glBindBuffer(GL_ARRAY_BUFFER, 1);
    glBufferData(GL_ARRAY_BUFFER, 1 << 20, (void *)16, GL_STATIC_DRAW);
    draw(1);
}

static void *draw_one_frame(void *is_slow)
{
    eglBindAPI(EGL_OPENGL_API);
    eglMakeCurrent(display, surface, surface, context);
    spin_ns(is_slow ? 150000000 : 2000000);
    draw(1);
    eglMakeCurrent(display, NULL, NULL, NULL);
    return NULL;
}

/* Each frame has a thread of its own, and frame 30 is slow. */
static void relay(void)
{
    eglMakeCurrent(display, NULL, NULL, NULL);
    for (intptr_t frame = 0; frame < 60; frame++) {
        pthread_t thread;
        pthread_create(&thread, NULL, draw_one_frame, (void *)(intptr_t)(frame == 30));
        pthread_join(thread, NULL);
    }
}

/* That many surfaces of three frames each, in turns. Then three more, one after the other, of two each. */
static void windows(void)
{
    EGLSurface all[number];
    for (int turn = 0; turn < 3 * number; turn++) {
        surface = all[turn % number] = turn < number ? make_surface(8, 8) : all[turn % number];
        eglMakeCurrent(display, surface, surface, context);
        draw(1);
    }
    for (int turn = 0; turn < 3; turn++) {
        eglMakeCurrent(display, NULL, NULL, NULL);
        eglDestroySurface(display, surface);
        surface = make_surface(8, 8);
        eglMakeCurrent(display, surface, surface, context);
        draw(2);
    }
}

static void *call_and_wait(void *unused)
{
    for (int call = 0; call < 10; call++)
        eglGetCurrentDisplay();
    pthread_barrier_wait(&barrier);
    return NULL;
}

/* That many at once, with ten calls each. */
static void threads(void)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 18);
    pthread_barrier_init(&barrier, NULL, number + 1);
    for (int made = 0; made < number; made++)
        CHECK(pthread_create(&(pthread_t){0}, &small, call_and_wait, NULL) == 0);
    pthread_barrier_wait(&barrier);
    draw(1);
}

static void *call_for_ever(void *unused)
{
    eglMakeCurrent(display, NULL, NULL, make_context(COMPATIBILITY, NULL));
    for (;; usleep(16000))
        for (int call = 0; call < 3500; call++)
            glDepthMask(GL_TRUE);
}

/* That many threads of 200,000 calls a second, beside one that draws. */
static void busy(void)
{
    for (int made = 0; made < number; made++)
        pthread_create(&(pthread_t){0}, NULL, call_for_ever, NULL);
    for (;; usleep(16000))
        draw(1);
}

/* Leaves itself next to no address space, and makes two million calls at once. */
static void cramped(void)
{
    draw(1);
    long pages;
    CHECK(fscanf(fopen("/proc/self/statm", "r"), "%ld", &pages) == 1);
    rlim_t limit_bytes = pages * getpagesize() + (1 << 20);
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){limit_bytes, limit_bytes}) == 0);
    for (int call = 0; call < 2000000; call++)
        glDepthMask(GL_TRUE);
    draw(1);
}

int main(int count, char **arguments)
{
    number = count > 2 ? atol(arguments[2]) : 0;
    open_gl(COMPATIBILITY, 16, 16);
#define CASE(name) if (strcmp(arguments[1], #name) == 0) name()
    CASE(jump); CASE(hang); CASE(crash); CASE(relay); CASE(windows); CASE(threads); CASE(busy); CASE(cramped);
    _exit(0);
}
