/* Stands in for dlsym, so that a program that opens a GL library itself gets wrappers too. */
#include <dlfcn.h>

#include "lookup.h"
#include "symbols.h"
#include "thread.h"

typedef void *dlsym_function(void *handle, const char *name);

static void *next_function(void *_Atomic *cache, const char *name)
{
    void *found = LOAD(*cache);
    return found ? found : (*cache = symbols_find(name));
}

static dlsym_function *next_dlsym(void)
{
    static void *_Atomic cache;
    return next_function(&cache, "dlsym");
}

/* Reached by a jump, so the return address is the program's. */
static NOINLINE void *dlsym_of_gl_function(void *handle, const char *name)
{
    const void *caller = __builtin_return_address(0);
    void *found = next_dlsym()(handle, name);
    /* Our own export is no proof that the program has GL. */
    if (symbols_is_in_probe(found) && !symbols_find(name))
        found = next_dlsym()(RTLD_NEXT, name);
    struct thread *thread = current_thread;
    if (!thread || !thread->inside)
        KEEPING_ERRNO(found = lookup_wrap(name, found, caller));
    return found;
}

/* Tells the trampoline in dlsym_entry.S where to jump. The loader answers by who asks, so any lookup that is not for a
 * GL function must reach it with the caller's own return address. */
dlsym_function *dlsym_choose(void *handle, const char *name, const void *caller)
{
    bool is_ours = lookup_function(name) >= 0 && (handle != RTLD_NEXT || symbols_is_in_program(caller));
    return is_ours ? dlsym_of_gl_function : next_dlsym();
}

EXPORT int dlclose(void *handle)
{
    static void *_Atomic cache;
    int status = ((int (*)(void *))next_function(&cache, "dlclose"))(handle);
    KEEPING_ERRNO(lookup_forget_unloaded());
    return status;
}
