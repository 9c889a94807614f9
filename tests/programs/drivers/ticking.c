/* Stands in front of a driver whose timestamps read 0, as on Mesa's no-op shim, where the probe would stop timing passes.
 * The driver still does all the work of each query, and only the answers are replaced: by the time of asking. */
#include <dlfcn.h>

#include "common.h"

enum { MOST = 1 << 16 };

#define REAL(name) ({ static typeof(name) *real; real ? real : (real = dlsym(RTLD_NEXT, #name)); })

static int64_t stamps_ns[MOST];

void glQueryCounter(GLuint name, GLenum target)
{
    REAL(glQueryCounter)(name, target);
    stamps_ns[name % MOST] = now_ns();
}

void glGetQueryObjectui64v(GLuint name, GLenum what, GLuint64 *result)
{
    REAL(glGetQueryObjectui64v)(name, what, result);
    if (what == GL_QUERY_RESULT)
        *result = (GLuint64)stamps_ns[name % MOST];
}

void glGetInteger64v(GLenum what, GLint64 *result)
{
    REAL(glGetInteger64v)(what, result);
    if (what == GL_TIMESTAMP)
        *result = now_ns();
}
