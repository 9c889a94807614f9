/* Takes a weak symbol as proof that GL is there, and is linked with none. */
#include <stdio.h>

__attribute__((weak)) const char *glGetString(unsigned name);
__attribute__((weak)) void *eglGetCurrentContext(void);

int main(void)
{
    printf("%d %d\n", glGetString && glGetString(0x1f02), eglGetCurrentContext && eglGetCurrentContext());
}
