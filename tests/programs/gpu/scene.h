/* Full-screen draws whose cost can be chosen, and a count of the errors that GL reports. */
#pragma once

#include "common.h"

static int debug_errors;

static void count_errors(GLenum source, GLenum type, GLuint id, GLenum severity, GLsizei length, const char *text, const void *data)
{
    if (type == GL_DEBUG_TYPE_ERROR)
        debug_errors += fprintf(stderr, "GL says: %s\n", text) > 0;
}

static inline void watch_errors(void)
{
    glEnable(GL_DEBUG_OUTPUT);
    glEnable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
    glDebugMessageCallback(count_errors, NULL);
}

static inline GLuint costly_program(enum profile profile, int rounds)
{
    const char *version = profile == GLES ? "#version 300 es\nprecision highp float;" : "#version 140";
    char vertex[256], fragment[512];
    snprintf(vertex, sizeof vertex,
             "%s\nvoid main() { gl_Position = vec4(gl_VertexID / 2 * 4 - 1, gl_VertexID %% 2 * 4 - 1, 0, 1); }", version);
    snprintf(fragment, sizeof fragment,
             "%s\nout vec4 colour;\nvoid main() { colour = gl_FragCoord;\n"
             "for (int i = 0; i < %d; i++) colour = sin(colour + colour.yzwx); }", version, rounds);
    GLuint array;
    glGenVertexArrays(1, &array);
    glBindVertexArray(array);
    return make_program(vertex, fragment);
}

static inline void fill(void)
{
    glDrawArrays(GL_TRIANGLES, 0, 3);
}

static inline uint64_t hash_pixels(int width, int height)
{
    uint8_t *pixels = malloc(4 * width * height);
    uint64_t hash = 0xcbf29ce484222325;
    glReadPixels(0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    for (int at = 0; at < 4 * width * height; at++)
        hash = (hash ^ pixels[at]) * 0x100000001b3;
    free(pixels);
    return hash;
}
