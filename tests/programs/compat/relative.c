/* relative next|default: prints what the lookups that depend on their caller find, and draws through one of them. */
#include "scene.h"

static void *handle;

static void *find(const char *name)
{
    return dlsym(handle, name);
}

static void show(const char *title, void *from, const char *name)
{
    void *found = dlsym(from, name);
    const char *error = dlerror();
    Dl_info owner = {.dli_fname = "nowhere"};
    dladdr(found, &owner);
    const char *place = found && strstr(name, "gl") ? "found" : owner.dli_fname;
    printf("%s %s: %s, %s\n", title, name, place, error ? "error" : "ok");
}

void only_here(void) {}

int main(int count, char **arguments)
{
    CHECK(count == 2);
    dlopen("libGLESv1_CM.so.1", RTLD_LAZY | RTLD_LOCAL); /* Its functions are in no scope of ours. */
    const char *names[] = {"puts", "only_here", "nothing", "glClear", "eglSwapBuffers", "glXSwapBuffers", "glOrthox"};
    for (size_t index = 0; index < sizeof names / sizeof *names; index++) {
        show("next", RTLD_NEXT, names[index]);
        show("default", RTLD_DEFAULT, names[index]);
        show("program", dlopen(NULL, RTLD_LAZY), names[index]);
    }
    handle = strcmp(arguments[1], "next") == 0 ? RTLD_NEXT : RTLD_DEFAULT;
    draw_scene(EGL_OPENGL_API);

    CHECK(!dlopen("libnothing.so", RTLD_LAZY));
    glFlush();
    printf("left by the program: %s\n", dlerror());
    return 0;
}
