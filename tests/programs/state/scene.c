/* scene FRAMES [es] [redundant] [extra] [wasteful]: a textured draw into a framebuffer, and one from there to the window.
 * It changes state often, but never to the value that it had, unless `redundant`. `extra` adds a pass, and makes it
 * first so that GL names differ. `wasteful` draws frame 5 with far more work. */
#include "common.h"

static bool wants(char **arguments, const char *word)
{
    while (*++arguments && strcmp(*arguments, word)) {}
    return *arguments;
}

static GLuint make_texture(GLenum format, int width, int height)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexStorage2D(GL_TEXTURE_2D, 1, format, width, height);
    return texture;
}

static GLuint make_target(GLuint texture, int depth_width, int depth_height)
{
    GLuint framebuffer, depth;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    if (depth_width) {
        glGenRenderbuffers(1, &depth);
        glBindRenderbuffer(GL_RENDERBUFFER, depth);
        glRenderbufferStorage(GL_RENDERBUFFER, GL_DEPTH_COMPONENT24, depth_width, depth_height);
        glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, depth);
    }
    return framebuffer;
}

static void draw(int count)
{
    while (count--)
        glDrawArrays(GL_TRIANGLES, 0, 3);
}

/* Each looks like a repeat, and is none. */
static void change_state(GLint tint)
{
    GLuint buffer, arrays[2];
    glGenVertexArrays(2, arrays);
    for (int turn = 0; turn < 2; turn++) {
        glGenBuffers(1, &buffer);
        glBindBuffer(GL_ARRAY_BUFFER, buffer);
        glDeleteBuffers(1, &buffer);
        glBindVertexArray(arrays[turn]);
        glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, 0);
        glBlendFunc(GL_ONE, GL_ZERO);
        glBlendFuncSeparate(GL_ONE, GL_ZERO, GL_ONE, GL_ONE);
        glUniform4fv(tint, 2, (float[8]){1, 1, 1, 1});
        glUniform4f(tint + 1, 1, 0, 0, 0);
        glEnable(GL_BLEND);
        glDisablei(GL_BLEND, 0);
    }
    glDeleteVertexArrays(2, arrays);
}

int main(int count, char **arguments)
{
    bool is_es = wants(arguments, "es"), has_extra = wants(arguments, "extra");
    open_gl(is_es ? GLES : CORE, 64, 64);
    char sources[2][512];
    const char *version = is_es ? "#version 300 es\nprecision highp float;" : "#version 140";
    sprintf(sources[0], "%s\nvoid main() { gl_Position = vec4(gl_VertexID / 2 * 4 - 1, gl_VertexID %% 2 * 4 - 1, 0, 1); }", version);
    sprintf(sources[1], "%s\nuniform sampler2D image; uniform vec4 tint[2]; out vec4 colour;\n"
            "void main() { colour = tint[0] + tint[1] * texture(image, gl_FragCoord.xy); }", version);
    GLuint blur = has_extra ? make_target(make_texture(GL_R8, 160, 120), 0, 0) : 0, array;
    GLuint program = make_program(sources[0], sources[1]);
    GLuint left_over = make_texture(GL_RGBA8, 4, 4);
    glActiveTexture(GL_TEXTURE3);
    GLuint bricks = make_texture(GL_RGBA8, 8, 8), picture = make_texture(GL_RGBA8, 320, 240);
    GLuint target = make_target(picture, 320, 240);
    glObjectLabel(GL_TEXTURE, bricks, -1, "bricks");
    glObjectLabel(GL_PROGRAM, program, -1, "wall/../paint");
    glGenVertexArrays(1, &array);
    glViewport(0, 0, 320, 240);
    glUseProgram(program);
    GLint tint = glGetUniformLocation(program, "tint");
    glUniform1i(glGetUniformLocation(program, "image"), 3);
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    swap();
    for (int frame = 1; frame < atoi(arguments[1]); frame++) {
        change_state(tint);
        glBindVertexArray(array);
        glBindFramebuffer(GL_FRAMEBUFFER, target);
        glBindTexture(GL_TEXTURE_2D, bricks);
        for (int turn = 0; turn < 300 && wants(arguments, "redundant"); turn++) {
            glBindTexture(GL_TEXTURE_2D, bricks);
            glUniform4f(tint + 1, 1, 0, 0, 0);
        }
        glClear(GL_COLOR_BUFFER_BIT);
        draw(wants(arguments, "wasteful") && frame == 5 ? 300 : 3);
        glBindTexture(GL_TEXTURE_2D, picture);
        if (has_extra) {
            glBindFramebuffer(GL_FRAMEBUFFER, blur);
            draw(2);
        }
        glBindFramebuffer(GL_FRAMEBUFFER, 0);
        draw(1);
        glFinish();
        swap();
    }
    GLint unit;
    glGetIntegerv(GL_ACTIVE_TEXTURE, &unit);
    CHECK(left_over && unit == GL_TEXTURE3 && glGetError() == GL_NO_ERROR);
}
