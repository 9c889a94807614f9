#include "lookup.h"

#include <dlfcn.h>
#include <string.h>

#include "call.h"
#include "symbols.h"

static void *_Atomic reals[FUNCTION_COUNT];
static atomic_bool is_replaced[FUNCTION_COUNT];
static _Atomic int preferred_getter = ID_glXGetProcAddressARB;

static uintptr_t missing_function(void)
{
    return 0;
}

int lookup_function(const char *name)
{
    if (!name || (strncmp(name, "gl", 2) != 0 && strncmp(name, "egl", 3) != 0))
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

static void *find(const char *name)
{
    void *found = symbols_find(name);
    if (found)
        return found;
    int getter = name[0] == 'e' ? ID_eglGetProcAddress : name[2] == 'X' ? ID_glXGetProcAddressARB : preferred_getter;
    TYPE_eglGetProcAddress *get_proc_address = symbols_find(function_name(getter));
    found = get_proc_address ? get_proc_address(name) : NULL;
    return symbols_is_in_probe(found) ? NULL : found;
}

void *lookup_real(enum function function)
{
    void *real = ACQUIRE(reals[function]);
    if (LIKELY(real))
        return real;
    const char *name = function_name(function);
    /* The program may have found our export where, without us, it would have gone on to load a library. */
    if (!(real = find(name)) && dlopen(name[0] == 'e' ? "libEGL.so.1" : "libGL.so.1", RTLD_LAZY | RTLD_LOCAL))
        real = find(name);
    if (!real)
        return missing_function;
    return reals[function] = real;
}

void *lookup_wrap(const char *name, void *found, const void *caller)
{
    int function = found ? lookup_function(name) : -1;
    if (function < 0 || symbols_is_in_probe(found))
        return found;
    /* An overlay that asks for what lies behind it must not be sent back to itself. */
    void *first = symbols_find(name);
    if (first && symbols_object_of(first) == symbols_object_of(caller))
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
    bool forgot = false;
    for (int function = 0; function < FUNCTION_COUNT; function++) {
        void *real = LOAD(reals[function]);
        if (real && !is_replaced[function] && !symbols_object_of(real)) {
            reals[function] = NULL;
            forgot = true;
        }
    }
    if (forgot)
        session_changed();
}
