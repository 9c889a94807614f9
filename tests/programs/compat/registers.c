/* registers PLUGIN: swaps around a deeply bound plugin that hands over its function itself, with no dlsym.
 * Built with -DPLUGIN, it is that plugin. */
#include <dlfcn.h>

#include "common.h"

#ifdef PLUGIN
extern void (*plugin_draw)(void);

static void draw(void)
{
    glClear(GL_COLOR_BUFFER_BIT);
}

__attribute__((constructor)) static void sign_up(void)
{
    plugin_draw = draw;
}
#else
void (*plugin_draw)(void);

int main(int count, char **arguments)
{
    open_gl(COMPATIBILITY, 4, 4);
    CHECK(count == 2 && dlopen(arguments[1], RTLD_LAZY | RTLD_DEEPBIND));
    for (int frame = 0; frame < 3; frame++) {
        plugin_draw();
        swap();
    }
}
#endif
