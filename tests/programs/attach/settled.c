/* settled [strict]: sets all its state once, and then only draws, so that a late probe sees none of it made. It checks
 * for errors and, if strict, the result of a query of its own that is open across each swap. Like held.c, it answers
 * each line with its count of frames. */
#include "common.h"

#include <poll.h>
#include <sys/prctl.h>

enum { SIZE = 64 };

int main(int count, char **arguments)
{
    int is_strict = count > 1 && strcmp(arguments[1], "strict") == 0;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    open_gl(CORE, SIZE, SIZE);
    GLuint program = make_program(
        "#version 330\n void main() { gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); }",
        "#version 330\n uniform vec4 tint; out vec4 color;\n"
        "void main() { float x = gl_FragCoord.x; for (int i = 0; i < 400; i++) x = sin(x + i);"
        " color = tint + x * 1e-4; } // settled");
    glObjectLabel(GL_PROGRAM, program, -1, "waves");
    glUseProgram(program);
    glUniform4f(glGetUniformLocation(program, "tint"), 0, 1, 0, 1);
    GLuint vertices, texture, answers, query;
    glGenVertexArrays(1, &vertices);
    glBindVertexArray(vertices);
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 128, 128);
    glGenBuffers(1, &answers);
    glBindBuffer(GL_QUERY_BUFFER, answers);
    glBufferData(GL_QUERY_BUFFER, 4096, NULL, GL_DYNAMIC_READ);
    glGenQueries(1, &query);
    if (is_strict)
        glBeginQuery(GL_PRIMITIVES_GENERATED, query);

    for (long frame = 0;; frame++) {
        glDrawArrays(GL_TRIANGLES, 0, 3);
        GLuint triangles = 1;
        if (is_strict) {
            glEndQuery(GL_PRIMITIVES_GENERATED);
            glGetQueryObjectuiv(query, GL_QUERY_RESULT, NULL);
            glGetBufferSubData(GL_QUERY_BUFFER, 0, sizeof triangles, &triangles);
            glBeginQuery(GL_PRIMITIVES_GENERATED, query);
        }
        glFinish();
        CHECK(triangles == 1 && glGetError() == GL_NO_ERROR);
        swap();
        char line[16];
        int is_asked = poll(&(struct pollfd){0, POLLIN, 0}, 1, 2) > 0;
        if (is_asked && read(0, line, sizeof line) <= 0)
            return 0;
        if (is_asked || frame == 0)
            dprintf(1, "%ld\n", frame);
    }
}
