/* zoned CASE: a program that uses glprof.h. */
#include <signal.h>

#include "common.h"
#include "glprof.h"

static void nested(void)
{
    GLPROF_ZONE("update");
    glDepthMask(GL_TRUE);
    for (int part = 0; part < 2; part++) {
        glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, 6, "shadows and more");
        glDepthFunc(GL_LESS);
        glDebugMessageInsert(GL_DEBUG_SOURCE_APPLICATION, GL_DEBUG_TYPE_MARKER, 0, GL_DEBUG_SEVERITY_LOW, -1, "here");
        glPopDebugGroup();
    }
}

static void deep(int depth)
{
    GLPROF_ZONE("deeper");
    if (depth)
        deep(depth - 1);
    else
        glFlush();
}

int main(int count, char **arguments)
{
    const char *name = arguments[1];
    glprof_frame_stats stats = {0};
    open_gl(COMPATIBILITY, 16, 16);
    for (int frame = 0; frame < 5; frame++) {
        if (strcmp(name, "nested") == 0)
            nested();
        if (strcmp(name, "unbalanced") == 0) {
            glprof_zone_begin("leaks");
            glPopDebugGroup();
        }
        if (strcmp(name, "deep") == 0)
            deep(300);
        if (strcmp(name, "crash") == 0 && frame == 3) {
            glprof_zone_begin("last words");
            glDepthMask(GL_TRUE);
            raise(SIGKILL);
        }
        if (strcmp(name, "one-call") == 0) {
            glDepthMask(GL_TRUE);
            if (frame == 2)
                glprof_resume();
            glDepthFunc(GL_LESS);
            glprof_pause();
        }
        if (strcmp(name, "by-hand") == 0) {
            glClear(GL_COLOR_BUFFER_BIT);
            glFinish();
            spin_ns(3000000);
            glprof_frame();
        } else {
            swap();
        }
    }
    int has_stats = glprof_stats(&stats);
    printf("%d %lld %lld %lld %lld\n", has_stats, (long long)stats.frames, (long long)stats.frame_ns, (long long)stats.gpu_ns, (long long)stats.recording);
}
