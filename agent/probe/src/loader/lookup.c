#include "loader/lookup.h"

#include <dlfcn.h>
#include <string.h>

#include "base/sandbox.h"
#include "loader/provider.h"
#include "shm/session.h"

static void *_Atomic reals[FUNCTION_COUNT];
static atomic_bool is_replaced[FUNCTION_COUNT];
static _Atomic int preferred_getter = ID_glXGetProcAddressARB;

static uintptr_t missing_function(void)
{
    return 0;
}

int lookup_function(const char *name)
{
    if (!name || name[name[0] == 'e'] != 'g' || name[1 + (name[0] == 'e')] != 'l')
        return -1;
    int low = 0, high = FUNCTION_COUNT;
    while (low < high) {
        int middle = (low + high) / 2, order = strcmp(name, function_name(middle));
        if (order == 0)
            return middle;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return -1;
}

void lookup_prefer(enum function get_proc_address)
{
    preferred_getter = get_proc_address;
}

static void *ask_getter(const char *name)
{
    int getter = name[0] == 'e' ? ID_eglGetProcAddress : name[2] == 'X' ? ID_glXGetProcAddressARB : preferred_getter;
    TYPE_eglGetProcAddress *get_proc_address = ACQUIRE(reals[getter]);
    if (!get_proc_address && !(get_proc_address = provider_find(function_name(getter))))
        get_proc_address = elf_find(function_name(getter));
    /* libglvnd's eglGetProcAddress would clear the program's EGL error, and then go to this function. */
    struct object library;
    if (name[0] == 'g' && elf_object_at(get_proc_address, &library)) {
        void *dispatch = object_linked_function(&library, "__glDispatchGetProcAddress");
        get_proc_address = dispatch && getter == ID_eglGetProcAddress ? dispatch : (void *)get_proc_address;
    }
    void *found = get_proc_address ? get_proc_address(name) : NULL;
    return elf_is_in_probe(found) ? NULL : found;
}

static void *find(const char *name)
{
    /* A probe that was loaded late has no library behind it. */
    void *found = elf_probe_is_preloaded() ? provider_find(name) : elf_find(name);
    if (!found)
        found = ask_getter(name);
    return found ? found : elf_find(name);
}

void *lookup_real(enum function function)
{
    void *real = ACQUIRE(reals[function]);
    if (LIKELY(real))
        return real;
    const char *name = function_name(function);
    /* The program may have found our export where, without us, it would have gone on to load a library. */
    if (!(real = find(name)) && UNLESS_SANDBOXED(dlopen(name[0] == 'e' ? "libEGL.so.1" : "libGL.so.1", RTLD_LAZY | RTLD_LOCAL)))
        real = find(name);
    if (!real)
        return missing_function;
    void *known = NULL;
    return atomic_compare_exchange_strong(&reals[function], &known, real) ? real : known;
}

/* An overlay or a shim that asks for what lies behind it must not be sent back to itself. */
static bool is_behind_wrapper(enum function function, const struct object *asker)
{
    if (!object_function(asker, function_name(function)))
        return false;
    void *real = ACQUIRE(reals[function]);
    return object_is_preloaded(asker) || object_contains(asker, real ? real : provider_find(function_name(function)));
}

void *lookup_wrap(const char *name, void *found, const void *caller)
{
    int function = found ? lookup_function(name) : -1;
    struct object asker;
    if (function < 0 || elf_is_in_probe(found))
        return found;
    if (elf_object_at(caller, &asker) && is_behind_wrapper(function, &asker))
        return found;
    void *unknown = NULL;
    atomic_compare_exchange_strong(&reals[function], &unknown, found);
    return function_wrapper(function);
}

void lookup_replace(enum function function, void *real)
{
    is_replaced[function] = true;
    reals[function] = real;
}

void lookup_forget_unloaded(void)
{
    static _Atomic unsigned long long known_unloads;
    struct object library;
    if (!elf_object_at(lookup_forget_unloaded, &library) ||
        atomic_exchange(&known_unloads, library.unloads) == library.unloads)
        return;
    provider_forget_unloaded();
    bool forgot = false;
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        void *real = LOAD(reals[function]);
        if (real && !is_replaced[function] && !elf_object_of(real)) {
            reals[function] = NULL;
            forgot = true;
        }
    }
    if (forgot)
        session_changed();
}
