/* The steps by which a probe that was loaded into a running program joins an agent. glprof_agent/injector.py and
 * inside.py take them in this order. A preloaded probe sees the program's calls as it is, and only joins. */
#include "divert.h"
#include "glvnd.h"
#include "symbols.h"

int glprof_probe_bind(const char *address);

/* Other threads must be running. Returns null, or why the program's calls cannot be caught. */
EXPORT const char *glprof_probe_plan(void)
{
    return symbols_probe_is_preloaded() ? NULL : glvnd_plan();
}

EXPORT size_t glprof_probe_planned_count(void)
{
    return divert_planned_count();
}

/* Other threads should be stopped, at these instructions. Returns 0, EAGAIN if one must first move on, or an errno. */
EXPORT int glprof_probe_commit(const uintptr_t *instructions, size_t count)
{
    for (size_t thread = 0; thread < count; thread++)
        if (divert_would_split(instructions[thread]))
            return EAGAIN;
    return divert_commit();
}

/* Other threads must be running. Returns what `glprof_probe_bind` does. */
EXPORT int glprof_probe_join(const char *address)
{
    bool is_late = !symbols_probe_is_preloaded();
    /* For a library that was loaded between the plan and the commit. */
    if (is_late && !glvnd_plan())
        divert_commit();
    int status = glprof_probe_bind(address);
    if (is_late && status == 0)
        glvnd_note_caveats();
    return status;
}

/* Looks again for what keeps calls from being caught. */
EXPORT void glprof_probe_note_caveats(void)
{
    glvnd_note_caveats();
}
