/* With -DLIBRARY, a GL of three functions, for a glibc too old for Mesa. Otherwise a program that opens it itself. */
#include <dlfcn.h>
#include <pthread.h>

#ifdef LIBRARY
void glClear(unsigned mask) {}
void glFinish(void) {}

const char *glGetString(unsigned name)
{
    return "1.0";
}
#else
void glClear(unsigned mask);

static void *draw(void *unused)
{
    void (*finish)(void) = (void (*)(void))dlsym(dlopen("libGL.so.1", RTLD_NOW), "glFinish");
    for (int frame = 0; frame < 20; frame++) {
        glClear(0);
        glClear(0);
        finish();
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, 0, draw, 0);
    return pthread_join(thread, 0);
}
#endif
