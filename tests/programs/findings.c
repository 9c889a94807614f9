/* findings HABIT: a clean scene, with one habit that costs time. */
#include "common.h"

static const char *const vertex = "void main() { gl_Position = gl_Vertex; }";
static char pixels[256 * 256 * 4];

static GLuint unique_program(int number)
{
    char fragment[160];
    sprintf(fragment, "uniform float tint; void main() { gl_FragColor = vec4(sin(gl_FragCoord.x * %d.%d), tint, 0, 1); }", number, getpid());
    return make_program(vertex, fragment);
}

int main(int count, char **arguments)
{
    const char *habit = arguments[1];
    open_gl(COMPATIBILITY, 256, 256);
    GLuint program = unique_program(0), unused[] = {unique_program(1), unique_program(2)}, buffer;
    glUseProgram(program);
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, 24, (float[]){-1, -1, 1, -1, 0, 1}, GL_STATIC_DRAW);
    glVertexPointer(2, GL_FLOAT, 0, NULL);
    glEnableClientState(GL_VERTEX_ARRAY);
    glViewport(0, 0, 4, 4);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 256, 256, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    /* The agent has to look twice before it knows of a driver's thread. */
    int frames = strcmp(habit, "state-query") ? 40 : 1000;
    int draws = !strcmp(habit, "small-draws") ? 300 : !strcmp(habit, "state-query") ? 90 : 1;
    for (int frame = 0; frame < frames; frame++, swap()) {
        spin_ns(1000000);
        glClear(GL_COLOR_BUFFER_BIT);
        if (!strcmp(habit, "link") && frame == 20)
            for (int number = 3; number < 13; number++)
                unique_program(number);
        if (!strcmp(habit, "first-draw") && frame >= 20)
            glUseProgram(unused[frame / 30]);
        for (int draw = 0; draw < draws; draw++) {
            glUniform1f(0, draw);
            glDrawArrays(GL_TRIANGLES, 0, 3);
            if (!strcmp(habit, "state-query"))
                glGetError();
        }
        if (!strcmp(habit, "sync"))
            glReadPixels(0, 0, 256, 256, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
        for (int size = 256; !strcmp(habit, "upload") && size > 250; size--)
            glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, size, size, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    }
}
