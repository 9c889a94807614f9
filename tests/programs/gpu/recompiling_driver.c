/* Stands in front of the real driver, and takes 200 ms over the first draw whose samples are counted, as a driver with a
 * cold shader cache does. */
#include <dlfcn.h>

#include "common.h"

void glDrawArrays(GLenum mode, GLint first, GLsizei count)
{
    static bool has_compiled;
    GLint query = 0;
    ((void (*)(GLenum, GLenum, GLint *))dlsym(RTLD_NEXT, "glGetQueryiv"))(GL_SAMPLES_PASSED, GL_CURRENT_QUERY, &query);
    if (query && !has_compiled)
        spin_ns(200000000);
    has_compiled |= query;
}
