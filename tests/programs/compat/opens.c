/* opens EGL_LIBRARY GL_LIBRARY [ROUNDS]: opens them itself, draws through dlsym, and closes them. */
#include <link.h>
#include <sys/mman.h>

#include "scene.h"

static void *egl, *gl;

static void *find(const char *name)
{
    void *found = dlsym(name[0] == 'e' ? egl : gl, name);
    CHECK(found && !dlerror());
    return found;
}

int main(int count, char **arguments)
{
    for (int round = count > 3 ? atoi(arguments[3]) : 1; round > 0; round--) {
        CHECK((egl = dlopen(arguments[1], RTLD_LAZY)) && (gl = dlopen(arguments[2], RTLD_LAZY)));
        struct link_map *library;
        CHECK(dlinfo(gl, RTLD_DI_LINKMAP, &library) == 0 && strstr(library->l_name, arguments[2]));
        CHECK(!dlsym(egl, "glXSwapBuffers") && dlerror());
        draw_scene(strstr(arguments[2], "GLES") ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
        void *start = (void *)library->l_addr;
        dlclose(gl);
        dlclose(egl);
        /* So that the library comes back at another address. */
        mmap(start, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    }
    return 0;
}
