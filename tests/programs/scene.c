/* scene FRAMES STEPS: a game's frame: 2,000 indexed draws in four passes, each after a texture bind and a uniform, and
 * after that many steps of the game's own arithmetic. At the end it prints the mean frame. */
#include <sched.h>

#include "common.h"

enum { PASSES = 4, DRAWS_A_PASS = 500, TEXTURES = 64, MESHES = 16, MESH_INDICES = 300, SIDE = 256, WARM_UP_FRAMES = 20 };

static GLuint make_texture(int side)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, side, side);
    return texture;
}

static void make_meshes(void)
{
    static float positions[MESHES * MESH_INDICES][3];
    static uint16_t indices[MESHES * MESH_INDICES];
    for (int index = 0; index < MESHES * MESH_INDICES; index++)
        indices[index] = (uint16_t)index;
    GLuint array, buffers[2];
    glGenVertexArrays(1, &array);
    glBindVertexArray(array);
    glGenBuffers(2, buffers);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[0]);
    glBufferData(GL_ARRAY_BUFFER, sizeof positions, positions, GL_STATIC_DRAW);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers[1]);
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, sizeof indices, indices, GL_STATIC_DRAW);
    glVertexAttribPointer(0, 3, GL_FLOAT, false, 0, NULL);
    glEnableVertexAttribArray(0);
}

int main(int count, char **arguments)
{
    long frames = atol(arguments[1]), steps = atol(arguments[2]);
    float position = 0;
    open_gl(CORE, SIDE, SIDE);
    make_meshes();
    GLuint textures[TEXTURES], framebuffers[PASSES] = {0}, programs[PASSES];
    GLint placements[PASSES];
    for (int texture = 0; texture < TEXTURES; texture++)
        textures[texture] = make_texture(64);
    glGenFramebuffers(PASSES - 1, framebuffers);
    for (int pass = 0; pass < PASSES; pass++) {
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffers[pass]);
        if (framebuffers[pass])
            glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, make_texture(SIDE), 0);
        char fragment[200];
        sprintf(fragment, "#version 330\nuniform sampler2D image; in vec2 at; out vec4 colour;"
                          "void main() { colour = texture(image, at) * %d.0; }", pass + 1);
        programs[pass] = make_program("#version 330\nuniform mat4 placement; layout(location = 0) in vec3 position; out vec2 at;"
                                      "void main() { at = position.xy; gl_Position = placement * vec4(position, 1); }", fragment);
        placements[pass] = glGetUniformLocation(programs[pass], "placement");
    }

    int64_t start_ns = 0;
    for (long frame = 0; frame < frames; frame++) {
        start_ns = frame == WARM_UP_FRAMES ? now_ns() : start_ns;
        for (int pass = 0; pass < PASSES; pass++) {
            glBindFramebuffer(GL_FRAMEBUFFER, framebuffers[pass]);
            glViewport(0, 0, SIDE, SIDE);
            glClear(GL_COLOR_BUFFER_BIT);
            glUseProgram(programs[pass]);
            for (int draw = 0; draw < DRAWS_A_PASS; draw++) {
                for (long step = 0; step < steps; step++)
                    position = position * 0.5f + draw;
                glBindTexture(GL_TEXTURE_2D, textures[draw % TEXTURES]);
                glUniformMatrix4fv(placements[pass], 1, false, (float[16]){[0] = 1, [5] = 1, [10] = 1, [12] = position + draw, [15] = 1});
                glDrawElements(GL_TRIANGLES, MESH_INDICES, GL_UNSIGNED_SHORT, (void *)(draw % MESHES * MESH_INDICES * sizeof(uint16_t)));
            }
        }
        glFlush(); /* A window's swap does this, and a pbuffer's does not. */
        swap();
        sched_getcpu(); /* For frame_counter.c. */
    }
    CHECK(glGetError() == GL_NO_ERROR);
    printf("{\"frame_ns\": %.0f, \"renderer\": \"%s\"}\n", (double)(now_ns() - start_ns) / (frames - WARM_UP_FRAMES), glGetString(GL_RENDERER));
}
