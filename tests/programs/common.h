/* What most test programs need: a context on a pbuffer, which takes no display, and a few small tools. */
#pragma once

#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <GL/glext.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition), exit(99)))

enum profile { COMPATIBILITY, CORE, GLES };

static EGLDisplay display;
static EGLConfig config;
static EGLSurface surface;
static EGLContext context;

static inline EGLContext make_context(enum profile profile, EGLContext shared_with)
{
    const EGLint attributes[][7] = {
        [COMPATIBILITY] = {EGL_NONE},
        [CORE] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3, EGL_CONTEXT_OPENGL_PROFILE_MASK,
                  EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT, EGL_NONE},
        [GLES] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE},
    };
    CHECK(eglBindAPI(profile == GLES ? EGL_OPENGL_ES_API : EGL_OPENGL_API));
    EGLContext made = eglCreateContext(display, config, shared_with, attributes[profile]);
    CHECK(made);
    return made;
}

static inline EGLSurface make_surface(int width, int height)
{
    return eglCreatePbufferSurface(display, config, (EGLint[]){EGL_WIDTH, width, EGL_HEIGHT, height, EGL_NONE});
}

/* Mesa's surfaceless platform, else the first device, which is how other vendors draw without a display. */
static inline void open_gl(enum profile profile, int width, int height)
{
    display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    if (!eglInitialize(display, NULL, NULL)) {
        EGLDeviceEXT device;
        EGLint count;
        CHECK(((PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT"))(1, &device, &count) && count);
        CHECK(eglInitialize(display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, NULL), NULL, NULL));
    }
    EGLint found, wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RED_SIZE, 8, EGL_ALPHA_SIZE, 8, EGL_RENDERABLE_TYPE,
                              profile == GLES ? EGL_OPENGL_ES3_BIT : EGL_OPENGL_BIT, EGL_NONE};
    CHECK(eglChooseConfig(display, wanted, &config, 1, &found) && found);
    surface = make_surface(width, height);
    context = make_context(profile, NULL);
    CHECK(eglMakeCurrent(display, surface, surface, context));
}

static inline void swap(void)
{
    eglSwapBuffers(display, surface);
}

static inline GLuint make_program(const char *vertex_source, const char *fragment_source)
{
    GLuint program = glCreateProgram();
    for (int stage = 0; stage < 2; stage++) {
        GLuint shader = glCreateShader(stage ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
        glShaderSource(shader, 1, stage ? &fragment_source : &vertex_source, NULL);
        glCompileShader(shader);
        glAttachShader(program, shader);
        glDeleteShader(shader);
    }
    glLinkProgram(program);
    GLint linked;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    CHECK(linked);
    return program;
}

static inline int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ll + now.tv_nsec;
}

static inline void spin_ns(int64_t duration_ns)
{
    for (int64_t end_ns = now_ns() + duration_ns; now_ns() < end_ns;) {}
}
