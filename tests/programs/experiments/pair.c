/* pair [es] [paced] [binary] [vertex | fragment]: a vertex-heavy program and a fragment-heavy one, for ever. The last
 * word leaves only that one heavy. It checks in every frame that GL is as it left it, and prints a hash of the picture
 * whenever that changes. */
#include "gpu/scene.h"

enum { SIDE = 192, TRIANGLES = 3000 };

static const char *vertex_heavy = "void main() { vec4 p = vec4(gl_VertexID);\n"
    "for (int i = 0; i < 60; i++) p = sin(p + p.yzwx);\n"
    "gl_Position = vec4(vec2(0.9) + 0.001 * p.xy, 0, 1); }";
static const char *plain_fragment = "out vec4 colour; void main() { colour = vec4(0, 1, 0, 1); }";
static const char *plain_vertex = "in vec2 spare, corner; out vec2 place; uniform mat2 turn;\n"
    "void main() { place = corner + spare; gl_Position = vec4(turn * corner, 0, 1); }";
static const char *fragment_heavy = "in vec2 place;\n#ifdef SEVERAL\nout vec4 first, second;\nout int colour;\n#else\nout vec4 colour;\n#endif\n"
    "uniform float weights[3]; uniform int rounds;\n"
    "uniform sampler2D image; layout(std140) uniform Tint { vec4 tint; };\n"
    "void main() { vec4 c = place.xyxy * weights[2];\n"
    "for (int i = 0; i < rounds; i++) c = sin(c + c.yzwx);\n"
    "colour = 0.1 * c + tint + texture(image, place); }";

static bool wants(char **arguments, const char *word)
{
    while (*++arguments && strcmp(*arguments, word)) {}
    return *arguments;
}

static GLuint build(enum profile profile, const char *vertex, const char *fragment, const char *label)
{
    char sources[2][1024];
    const char *version = profile == GLES ? "#version 300 es\nprecision highp float;" : "#version 140";
    snprintf(sources[0], sizeof *sources, "%s\n%s", version, vertex);
    snprintf(sources[1], sizeof *sources, "%s\n%s", version, fragment);
    GLuint program = make_program(sources[0], sources[1]);
    glBindAttribLocation(program, 5, "corner");
    glLinkProgram(program);
    glObjectLabel(GL_PROGRAM, program, -1, label);
    return program;
}

static void reload_from_binary(GLuint program)
{
    static char binary[1 << 20];
    GLsizei size_bytes;
    GLenum format;
    glGetProgramBinary(program, sizeof binary, &size_bytes, &format, binary);
    glProgramBinary(program, format, binary, size_bytes);
}

static void feed(GLuint program)
{
    GLuint array, buffers[2], texture;
    glUseProgram(program);
    glUniformMatrix2fv(glGetUniformLocation(program, "turn"), 1, GL_FALSE, (float[]){0, 1, 1, 0});
    glUniform1fv(glGetUniformLocation(program, "weights"), 3, (float[]){1, 2, 3});
    glUniform1i(glGetUniformLocation(program, "rounds"), 25);
    glUniform1i(glGetUniformLocation(program, "image"), 2);
    glUniformBlockBinding(program, glGetUniformBlockIndex(program, "Tint"), 3);
    glGenVertexArrays(1, &array);
    glBindVertexArray(array);
    glGenBuffers(2, buffers);
    glBindBufferBase(GL_UNIFORM_BUFFER, 3, buffers[0]);
    glBufferData(GL_UNIFORM_BUFFER, 16, (float[]){0.3, 0, 0, 1}, GL_STATIC_DRAW);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[1]);
    glBufferData(GL_ARRAY_BUFFER, 8 * 3 * TRIANGLES, NULL, GL_STATIC_DRAW);
    glBufferSubData(GL_ARRAY_BUFFER, 0, 24, (float[]){-1, -1, 3, -1, -1, 2});
    glVertexAttribPointer(5, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(5);
    glGenTextures(1, &texture);
    glActiveTexture(GL_TEXTURE2);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, (uint8_t[]){0, 0, 99, 0});
}

static void check_state(GLuint program)
{
    GLint current, box[4];
    glGetIntegerv(GL_CURRENT_PROGRAM, &current);
    glGetIntegerv(GL_SCISSOR_BOX, box);
    CHECK(current == program && box[2] == 77 && !glIsEnabled(GL_SCISSOR_TEST) && !glIsEnabled(GL_RASTERIZER_DISCARD));
    CHECK(glGetError() == GL_NO_ERROR && !debug_errors);
}

int main(int count, char **arguments)
{
    enum profile profile = wants(arguments, "es") ? GLES : CORE;
    open_gl(profile, SIDE, SIDE);
    watch_errors();
    setlinebuf(stdout);
    GLuint geometry = build(profile, vertex_heavy, plain_fragment, "geometry");
    GLuint shading = build(profile, plain_vertex, fragment_heavy, "shading");
    if (wants(arguments, "binary"))
        reload_from_binary(shading);
    feed(shading);
    if (wants(arguments, "vertex"))
        glUniform1i(glGetUniformLocation(shading, "rounds"), 0);
    glScissor(0, 0, 77, 77);
    for (uint64_t shown = 0;;) {
        int64_t start_ns = now_ns();
        glClear(GL_COLOR_BUFFER_BIT);
        glUseProgram(shading);
        fill();
        check_state(shading);
        glUseProgram(geometry);
        glDrawArrays(GL_TRIANGLES, 0, wants(arguments, "fragment") ? 3 : 3 * TRIANGLES);
        check_state(geometry);
        uint64_t hash = hash_pixels(SIDE, SIDE);
        if (hash != shown)
            printf("%016llx\n", (unsigned long long)(shown = hash));
        if (wants(arguments, "paced") && now_ns() < start_ns + 30000000)
            usleep((start_ns + 30000000 - now_ns()) / 1000 & 0x7fff);
        swap();
    }
}
