/* debugged silent|callback|log FRAMES: makes the driver warn of performance in each frame, and prints all that it can
 * see of GL's debug output. With 0 frames it goes on for ever, and only checks. */
#include "common.h"

static int heard;

static void hear(GLenum source, GLenum type, GLuint id, GLenum severity, GLsizei length, const char *text, const void *own)
{
    CHECK(own == &heard);
    heard++;
}

int main(int count, char **arguments)
{
    open_gl(CORE, 16, 16);
    bool has_callback = !strcmp(arguments[1], "callback"), is_silent = !strcmp(arguments[1], "silent");
    int frames = atoi(arguments[2]);
    if (has_callback)
        glDebugMessageCallback(hear, &heard);
    if (!is_silent)
        glEnable(GL_DEBUG_OUTPUT);
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, 64, NULL, GL_STATIC_DRAW);
    for (int frame = 0; !frames || frame < frames; frame++) {
        /* Mesa warns when a static buffer is changed often. */
        for (int turn = 0; turn < 4; turn++)
            glBufferSubData(GL_ARRAY_BUFFER, 0, 4, &frame);
        glDebugMessageInsert(GL_DEBUG_SOURCE_APPLICATION, GL_DEBUG_TYPE_PERFORMANCE, 1, GL_DEBUG_SEVERITY_HIGH, -1, "mine");
        glEnable(GL_TRIANGLES);
        CHECK(glGetError() == GL_INVALID_ENUM);
        void *callback, *argument;
        GLint is_on;
        glGetPointerv(GL_DEBUG_CALLBACK_FUNCTION, &callback);
        glGetPointerv(GL_DEBUG_CALLBACK_USER_PARAM, &argument);
        glGetIntegerv(GL_DEBUG_OUTPUT, &is_on);
        CHECK(callback == (has_callback ? hear : NULL) && argument == (has_callback ? &heard : NULL));
        CHECK(is_on == !is_silent && glIsEnabled(GL_DEBUG_OUTPUT) == !is_silent);
        GLuint logged = glGetDebugMessageLog(100, 0, NULL, NULL, NULL, NULL, NULL, NULL);
        if (frames)
            printf("%d heard, %u logged\n", heard, logged);
        else
            usleep(2000);
        swap();
    }
}
