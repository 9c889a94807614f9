/* traps CASE: each does something that an injected query could spoil, and checks what GL then says. */
#include <pthread.h>

#include "gpu/scene.h"

enum { SIDE = 32, FRAMES = 6 };

static GLuint result_of(GLuint query)
{
    GLuint result;
    glGetQueryObjectuiv(query, GL_QUERY_RESULT, &result);
    return result;
}

static void own_queries(void)
{
    const GLenum targets[] = {GL_TIME_ELAPSED, GL_SAMPLES_PASSED, GL_ANY_SAMPLES_PASSED, GL_PRIMITIVES_SUBMITTED};
    const GLuint expected[] = {0, 2 * SIDE * SIDE, 1, 2};
    for (int index = 0; index < 4; index++) {
        GLuint query;
        glGenQueries(1, &query);
        glBeginQuery(targets[index], query);
        fill();
        swap();
        fill();
        glEndQuery(targets[index]);
        CHECK(index ? result_of(query) == expected[index] : result_of(query) > 0);
        glDeleteQueries(1, &query);
    }
}

static void own_error(void)
{
    glEnable(0xdead);
    CHECK(debug_errors-- == 1);
    CHECK(!eglSurfaceAttrib(display, surface, 0xdead, 0));
    fill();
    glFinish();
    CHECK(eglGetError() == EGL_BAD_ATTRIBUTE);
    swap();
    CHECK(glGetError() == GL_INVALID_ENUM);
    void *callback;
    glGetPointerv(GL_DEBUG_CALLBACK_FUNCTION, &callback);
    CHECK(callback == count_errors);
}

static void own_names(void)
{
    fill();
    for (GLuint name = 1; name < 200; name++) {
        if (name % 3 == 0)
            CHECK(!glIsQuery(name));
        if (name % 3 != 1) {
            glBeginQuery(GL_SAMPLES_PASSED, name);
            fill();
            glEndQuery(GL_SAMPLES_PASSED);
            CHECK(result_of(name) == SIDE * SIDE);
        }
        glDeleteQueries(1, &name);
    }
    /* A thumbnail's buffer must give way too. */
    for (GLuint name = 1; name < 8; name++) {
        GLint size_bytes;
        glBindBuffer(GL_ARRAY_BUFFER, name);
        glGetBufferParameteriv(GL_ARRAY_BUFFER, GL_BUFFER_SIZE, &size_bytes);
        CHECK(size_bytes == 0);
        glDeleteBuffers(1, &name);
    }
    usleep(60000);
}

static void query_buffer(void)
{
    uint64_t before[8] = {1, 2, 3, 4, 5, 6, 7, 8}, after[8];
    GLint bound;
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_QUERY_BUFFER, buffer);
    glBufferData(GL_QUERY_BUFFER, sizeof before, before, GL_STATIC_DRAW);
    fill();
    glFinish();
    swap();
    glGetIntegerv(GL_QUERY_BUFFER_BINDING, &bound);
    glGetBufferSubData(GL_QUERY_BUFFER, 0, sizeof after, after);
    CHECK(bound == buffer && memcmp(before, after, sizeof before) == 0);
}

static void corners(void)
{
    glVertex2f(-1, -1);
    glVertex2f(3, -1);
    glVertex2f(-1, 3);
}

static void lists(bool unbalanced)
{
    GLuint list = glGenLists(3);
    glUseProgram(0);
    glNewList(list, GL_COMPILE);
    corners();
    glEndList();
    glNewList(list + 1, GL_COMPILE_AND_EXECUTE);
    glClear(GL_COLOR_BUFFER_BIT);
    glBegin(GL_TRIANGLES);
    corners();
    glEnd();
    swap();
    glEndList();
    glBegin(GL_TRIANGLES);
    glCallList(list);
    corners();
    glEnd();
    glCallList(list + 1);
    if (unbalanced) {
        glNewList(list + 2, GL_COMPILE);
        glBegin(GL_TRIANGLES);
        glEndList();
        glCallList(list + 2);
        glCallList(list);
        glEnd();
    }
}

static void *draw_offscreen(void *own)
{
    eglBindAPI(EGL_OPENGL_API);
    CHECK(eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, own));
    watch_errors();
    glClear(GL_COLOR_BUFFER_BIT);
    glFinish();
    CHECK(eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT));
    return NULL;
}

/* Each is used here, moved to another thread, and destroyed, so that its handle comes round again. */
static void contexts(void)
{
    EGLContext other = make_context(COMPATIBILITY, NULL);
    pthread_t thread;
    fill();
    CHECK(eglMakeCurrent(display, surface, surface, other));
    watch_errors();
    GLuint query;
    glGenQueries(1, &query);
    glBeginQuery(GL_SAMPLES_PASSED, query);
    glRectf(-1, -1, 1, 1);
    glEndQuery(GL_SAMPLES_PASSED);
    CHECK(result_of(query) == SIDE * SIDE);
    GLuint framebuffer, target;
    glCreateRenderbuffers(1, &target);
    glNamedRenderbufferStorage(target, GL_RGBA8, SIDE, SIDE);
    glCreateFramebuffers(1, &framebuffer);
    glNamedFramebufferRenderbuffer(framebuffer, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, target);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    CHECK(eglMakeCurrent(display, surface, surface, context));
    pthread_create(&thread, NULL, draw_offscreen, other);
    pthread_join(thread, NULL);
    eglDestroyContext(display, other);
}

static void pack_state(void)
{
    GLuint framebuffer;
    GLint value;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
    glPixelStorei(GL_PACK_ROW_LENGTH, 999);
    usleep(60000);
    swap();
    CHECK((glGetIntegerv(GL_PACK_ROW_LENGTH, &value), value == 999));
    CHECK((glGetIntegerv(GL_READ_FRAMEBUFFER_BINDING, &value), value == framebuffer));
    CHECK((glGetIntegerv(GL_PIXEL_PACK_BUFFER_BINDING, &value), value == 0));
}

int main(int count, char **arguments)
{
    const char *name = arguments[1];
    enum profile profile = strcmp(name, "gles") == 0 ? GLES : COMPATIBILITY;
    open_gl(profile, SIDE, SIDE);
    watch_errors();
    GLuint program = costly_program(profile, 1);
    for (int frame = 0; frame < FRAMES; frame++) {
        glUseProgram(program);
        if (strcmp(name, "own-queries") == 0) own_queries();
        if (strcmp(name, "own-error") == 0) own_error();
        if (strcmp(name, "own-names") == 0) own_names();
        if (strcmp(name, "query-buffer") == 0) query_buffer();
        if (strcmp(name, "lists") == 0 || strcmp(name, "open-lists") == 0) lists(name[0] == 'o');
        if (strcmp(name, "contexts") == 0) contexts();
        if (strcmp(name, "gles") == 0) pack_state();
        if (strcmp(name, "idle") == 0) (fill(), usleep(30000));
        fill();
        glFinish();
        swap();
        CHECK(glGetError() == GL_NO_ERROR && !debug_errors);
    }
}
