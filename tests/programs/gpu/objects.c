/* Makes its objects, says "ready", and then draws and uploads the same in every frame, for ever. */
#include "gpu/scene.h"

int main(void)
{
    static uint8_t data[1 << 16];
    GLuint textures[3], buffers[2], pipeline;
    open_gl(COMPATIBILITY, 64, 48);
    eglSwapInterval(display, 0);
    watch_errors();
    GLuint program = costly_program(CORE, 7);
    glObjectLabel(GL_PROGRAM, program, -1, "<b>sky</b>");
    const char *vertex = "#version 410\nout gl_PerVertex { vec4 gl_Position; };\nvoid main() { gl_Position = vec4(0); }";
    glGenProgramPipelines(1, &pipeline);
    glUseProgramStages(pipeline, GL_VERTEX_SHADER_BIT, glCreateShaderProgramv(GL_VERTEX_SHADER, 1, &vertex));

    glGenTextures(3, textures);
    glBindTexture(GL_TEXTURE_2D, textures[2]);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 999, 999, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    glDeleteTextures(1, &textures[2]);
    glBindTexture(GL_TEXTURE_CUBE_MAP, textures[1]);
    glTexStorage2D(GL_TEXTURE_CUBE_MAP, 2, GL_RGBA16F, 16, 16);
    glBindTexture(GL_TEXTURE_2D, textures[0]);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 128, 64, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    glObjectLabel(GL_TEXTURE, textures[0], -1, "atlas");
    glGenBuffers(2, buffers);
    for (int index = 0; index < 2; index++) {
        glBindBuffer(GL_ARRAY_BUFFER, buffers[index]);
        glBufferData(GL_ARRAY_BUFFER, 5000, NULL, GL_DYNAMIC_DRAW);
    }
    swap();
    puts("ready");
    fflush(stdout);

    for (;;) {
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 10, 20, GL_RGB, GL_UNSIGNED_BYTE, data);
        glBufferSubData(GL_ARRAY_BUFFER, 0, 1000, data);
        glUseProgram(program);
        glDrawArraysInstanced(GL_TRIANGLES, 0, 3, 5);
        glUseProgram(0);
        glBindProgramPipeline(pipeline);
        glDrawArrays(GL_POINTS, 0, 7);
        glBindProgramPipeline(0);
        glBindTexture(GL_TEXTURE_2D, textures[0]);
        glColor3f(1, 0, 0);
        glBegin(GL_QUADS); /* The top half. */
        glVertex2f(-1, 0), glVertex2f(1, 0), glVertex2f(1, 1), glVertex2f(-1, 1);
        glEnd();
        glFinish();
        swap();
        CHECK(!debug_errors);
        usleep(5000);
    }
}
