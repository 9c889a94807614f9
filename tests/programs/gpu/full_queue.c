/* Stands in front of the real driver, as one whose queue is full just when a count of samples begins. */
#include <dlfcn.h>

#include "common.h"

void glBeginQuery(GLenum target, GLuint name)
{
    if (target == GL_SAMPLES_PASSED)
        spin_ns(10000000);
    ((void (*)(GLenum, GLuint))dlsym(RTLD_NEXT, "glBeginQuery"))(target, name);
}
