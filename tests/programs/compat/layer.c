/* A GL of its own on top of the system's, as ANGLE is. Each glClear becomes two. */
#include <dlfcn.h>

#include "common.h"

static void *below(const char *name)
{
    PFNEGLGETPROCADDRESSPROC ask = dlsym(dlopen("libEGL.so.1", RTLD_LAZY), "eglGetProcAddress");
    return ask(name);
}

#define PASS_ON(type, name, parameters, arguments) \
    type name parameters { return ((typeof(name) *)below(#name)) arguments; }

PASS_ON(void *, eglGetPlatformDisplay, (EGLenum a, void *b, const EGLAttrib *c), (a, b, c))
PASS_ON(EGLBoolean, eglInitialize, (void *a, EGLint *b, EGLint *c), (a, b, c))
PASS_ON(EGLBoolean, eglBindAPI, (EGLenum a), (a))
PASS_ON(EGLBoolean, eglChooseConfig, (void *a, const EGLint *b, void **c, EGLint d, EGLint *e), (a, b, c, d, e))
PASS_ON(void *, eglCreatePbufferSurface, (void *a, void *b, const EGLint *c), (a, b, c))
PASS_ON(void *, eglCreateContext, (void *a, void *b, void *c, const EGLint *d), (a, b, c, d))
PASS_ON(EGLBoolean, eglMakeCurrent, (void *a, void *b, void *c, void *d), (a, b, c, d))
PASS_ON(EGLBoolean, eglSwapBuffers, (void *a, void *b), (a, b))
PASS_ON(EGLBoolean, eglTerminate, (void *a), (a))
PASS_ON(void, glClearColor, (float a, float b, float c, float d), (a, b, c, d))
PASS_ON(void, glReadPixels, (int a, int b, int c, int d, GLenum e, GLenum f, void *g), (a, b, c, d, e, f, g))

__eglMustCastToProperFunctionPointerType eglGetProcAddress(const char *name)
{
    return below(name);
}

void glClear(GLbitfield buffers)
{
    puts("the layer clears");
    for (int time = 0; time < 2; time++)
        ((typeof(glClear) *)below("glClear"))(buffers);
}
