/* A plugin that keeps each GL pointer in a variable with the function's own name. */
#include <dlfcn.h>

void (*glFlush)(void);

int main(void)
{
    glFlush = dlsym(dlopen("libOpenGL.so.0", RTLD_LAZY), "glFlush");
    glFlush();
    return 0;
}
