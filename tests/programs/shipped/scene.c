/* Gives every gather level something to find. Its swap comes from dlsym. */
#include <dlfcn.h>

#include "common.h"

__attribute__((noinline)) static void think(void)
{
    for (volatile int step = 0; step < 3000000; step++) {}
}

int main(void)
{
    open_gl(COMPATIBILITY, 64, 64);
    typeof(eglSwapBuffers) *present = dlsym(dlopen("libEGL.so.1", RTLD_NOW), "eglSwapBuffers");
    glUseProgram(make_program("void main() { gl_Position = gl_Vertex; }", "void main() { gl_FragColor = vec4(0.5); }"));
    glBindTexture(GL_TEXTURE_2D, 1);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 1024, 1024, 0, GL_RGBA, GL_UNSIGNED_BYTE, calloc(1024, 4096));
    glVertexPointer(2, GL_DOUBLE, 0, (double[]){-1, -1, 3, -1, -1, 3});
    glEnableClientState(GL_VERTEX_ARRAY);
    for (int frame = 0; frame < 60; frame++) {
        glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "world");
        glDrawArrays(GL_TRIANGLES, 0, 3);
        glPopDebugGroup();
        think();
        present(display, surface);
    }
    glFinish();
    present(display, surface);
}
