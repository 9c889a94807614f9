/* Three frames, drawn through functions that `find` supplies by name. */
#pragma once

#include <dlfcn.h>

#include "common.h"

#define CALL(name) ((typeof(name) *)find(#name))

static void *find(const char *name);

static inline void draw_scene(EGLenum api)
{
    display = CALL(eglGetPlatformDisplay)(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    CHECK(CALL(eglInitialize)(display, NULL, NULL) && CALL(eglBindAPI)(api));
    EGLint count, wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RED_SIZE, 8, EGL_NONE};
    CHECK(CALL(eglChooseConfig)(display, wanted, &config, 1, &count) && count);
    surface = CALL(eglCreatePbufferSurface)(display, config, (EGLint[]){EGL_WIDTH, 4, EGL_HEIGHT, 4, EGL_NONE});
    EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, api == EGL_OPENGL_API ? 1 : 2, EGL_NONE};
    CHECK(CALL(eglMakeCurrent)(display, surface, surface, CALL(eglCreateContext)(display, config, NULL, version)));
    for (int frame = 0; frame < 3; frame++) {
        uint8_t pixel[4] = {0};
        CALL(glClearColor)(1, 0, 0, 1);
        CALL(glClear)(GL_COLOR_BUFFER_BIT);
        CALL(glReadPixels)(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel);
        CHECK(pixel[0] == 255);
        CALL(eglSwapBuffers)(display, surface);
    }
    CALL(eglMakeCurrent)(display, NULL, NULL, NULL);
    CALL(eglTerminate)(display);
}
