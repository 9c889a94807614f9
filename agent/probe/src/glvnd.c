#include "glvnd.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#include "context.h"
#include "divert.h"
#include "lookup.h"
#include "note.h"
#include "symbols.h"

static const char dispatch_name[] = "libGLdispatch.so.0";

/* The first two are in the order of `enum api`, which is also libglvnd's. The others only pass calls on. */
static const char *const front_names[] = {
    "libGLX.so.0", "libEGL.so.1", "libGL.so.1", "libOpenGL.so.0", "libGLESv2.so.2", "libGLESv1_CM.so.1"};
_Static_assert(API_GLX == 0 && API_EGL == 1, "libglvnd numbers them so");

static struct link_map *dispatch, *_Atomic fronts[COUNT_OF(front_names)];
static atomic_bool has_real[FUNCTION_COUNT], is_missed[FUNCTION_COUNT], has_extensions[API_EGL + 1];
static void *(*get_stub)(const char *name);
static void *sample_stub;
static void (*real_init)(void);
static uint8_t (*real_make_current)(const int *api, void *table, int vendor, const void *rewriter);

/* The library is kept loaded from then on, since bridges lead into it. */
static struct link_map *keep(const char *name, int flags)
{
    struct link_map *library = NULL;
    void *handle = dlopen(name, RTLD_LAZY | flags);
    if (handle)
        dlinfo(handle, RTLD_DI_LINKMAP, &library);
    return library;
}

static bool has_entry(const struct link_map *library, int tag, const char *text)
{
    uintptr_t texts = 0;
    for (const ElfW(Dyn) *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB)
            texts = entry->d_un.d_ptr + (entry->d_un.d_ptr < library->l_addr ? library->l_addr : 0);
    for (const ElfW(Dyn) *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag && strcmp((const char *)texts + entry->d_un.d_val, text) == 0)
            return true;
    return false;
}

/* -1 for a function of GL itself. */
static int api_of(enum function function)
{
    const char *name = function_name(function);
    return name[0] == 'e' ? API_EGL : name[2] == 'X' ? API_GLX : -1;
}

/* For the one copy of a function that does the work. */
static void catch_real(enum function function, void *address)
{
    if (!address || divert_is_done(address))
        return;
    /* Code outside any library was made at run time, and may be written to again. */
    void *bridge = symbols_object_of(address) ? divert_plan(address, function_wrapper(function)) : NULL;
    lookup_replace(function, bridge ? bridge : address);
    has_real[function] = true;
    is_missed[function] = !bridge;
}

static void catch_stubs(void)
{
    for (int function = 0; function < FUNCTION_COUNT; function++)
        if (api_of(function) < 0)
            catch_real(function, get_stub(function_name(function)));
}

static void catch_exports(int front)
{
    for (int function = 0; fronts[front] && function < FUNCTION_COUNT; function++) {
        void *address = symbols_find_in(fronts[front], function_name(function));
        if (address && api_of(function) == front)
            catch_real(function, address);
        else if (address && has_real[function] && !divert_is_done(address))
            is_missed[function] |= !divert_plan(address, function_wrapper(function));
    }
}

static void catch_passing_exports(void)
{
    for (int front = API_EGL + 1; front < (int)COUNT_OF(fronts); front++)
        catch_exports(front);
}

/* Only once a driver is loaded: before, asking would load one, or fix a wrong answer for good. */
static void catch_extensions(enum api api)
{
    if (!fronts[api] || atomic_exchange(&has_extensions[api], true))
        return;
    TYPE_eglGetProcAddress *get = lookup_real(api == API_EGL ? ID_eglGetProcAddress : ID_glXGetProcAddress);
    for (int function = 0; function < FUNCTION_COUNT; function++)
        if (api_of(function) == (int)api && !symbols_find_in(fronts[api], function_name(function)))
            catch_real(function, get(function_name(function)));
}

static void commit(void)
{
    session_changed();
    if (divert_commit() != 0)
        note_caveat("Some GL functions could not be caught after attaching, so an unknown number of calls is missing.");
    glvnd_note_caveats();
}

/* Each of the front libraries calls this as it is loaded, before anyone can have called it. */
static void init_and_catch(void)
{
    real_init();
    Dl_info caller;
    struct link_map *library = NULL;
    dladdr1(__builtin_return_address(0), &caller, (void **)&library, RTLD_DL_LINKMAP);
    for (int front = 0; library && front < (int)COUNT_OF(fronts); front++) {
        if (!fronts[front] && has_entry(library, DT_SONAME, front_names[front])) {
            fronts[front] = keep(library->l_name, RTLD_NOLOAD);
            catch_exports(front);
            commit();
        }
    }
}

/* A driver may ask to rewrite the stubs here, which would wipe out our jumps. It is refused, as under libglvnd's own
 * __GLVND_DISALLOW_PATCHING. If it had done so already, libglvnd then restores them, and they are caught again. */
static uint8_t make_current_and_catch(const int *api, void *table, int vendor, const void *rewriter)
{
    (void)rewriter;
    uint8_t is_current = real_make_current(api, table, vendor, NULL);
    bool is_wiped = !divert_is_done(sample_stub);
    if (is_wiped || (fronts[*api == API_EGL] && !has_extensions[*api == API_EGL])) {
        int program_errno = errno;
        if (is_wiped)
            catch_stubs();
        catch_extensions(*api == API_EGL);
        catch_passing_exports();
        commit();
        errno = program_errno;
    }
    return is_current;
}

static bool divert_internal(const char *name, void *target, void *real)
{
    void *address = symbols_find_in(dispatch, name), *bridge = NULL;
    if (address && !divert_is_done(address) && (bridge = divert_plan(address, target)))
        memcpy(real, &bridge, sizeof bridge);
    return bridge || (address && divert_is_done(address));
}

static int find_drivers(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    bool *has_driver = data;
    has_driver[API_GLX] |= strstr(object->dlpi_name, "libGLX_") != NULL;
    has_driver[API_EGL] |= strstr(object->dlpi_name, "libEGL_") != NULL;
    return 0;
}

static const char *find_libraries(void)
{
    static char problem[512];
    if (!dispatch) {
        if (!(dispatch = keep(dispatch_name, 0)))
            return "libglvnd is not installed";
        /* Counts as one more user, so that stubs keep their meaning. */
        ((void (*)(void))symbols_find_in(dispatch, "__glDispatchInit"))();
        get_stub = symbols_find_in(dispatch, "__glDispatchGetProcAddress");
        sample_stub = get_stub("glClear");
    }
    for (size_t front = 0; front < COUNT_OF(fronts); front++) {
        struct link_map *library = fronts[front] ? fronts[front] : keep(front_names[front], RTLD_NOLOAD);
        if (library && !has_entry(library, DT_NEEDED, dispatch_name)) {
            snprintf(problem, sizeof problem, "%s is not libglvnd's", library->l_name);
            return problem;
        }
        fronts[front] = library;
    }
    return NULL;
}

const char *glvnd_plan(void)
{
    const char *problem = find_libraries();
    dlerror();
    if (problem)
        return problem;
    bool has_driver[API_EGL + 1] = {false};
    dl_iterate_phdr(find_drivers, has_driver);
    bool is_followed = divert_internal("__glDispatchInit", init_and_catch, &real_init) &&
                       divert_internal("__glDispatchMakeCurrent", make_current_and_catch, &real_make_current);
    catch_stubs();
    for (enum api api = API_GLX; api <= API_EGL; api++) {
        catch_exports(api);
        if (has_driver[api])
            catch_extensions(api);
    }
    catch_passing_exports();
    session_changed();
    if (is_followed && !is_missed[ID_glClear] && !is_missed[ID_glXSwapBuffers] && !is_missed[ID_eglSwapBuffers])
        return NULL;
    divert_cancel();
    has_extensions[API_GLX] = has_extensions[API_EGL] = false;
    return is_followed ? "its GL functions have been rewritten, by the driver or another tool"
                       : "it may not change its own code, or its libglvnd is of a kind that glprof does not know";
}

static void note_overlay(enum api api, const char *swap_name)
{
    Dl_info where;
    struct link_map *library = NULL;
    void *first = fronts[api] ? symbols_find(swap_name) : NULL;
    if (first && dladdr1(first, &where, (void **)&library, RTLD_DL_LINKMAP) && library != fronts[api] &&
        !has_entry(library, DT_SONAME, "libGL.so.1"))
        note_caveat("%s may stand between the program and GL. After attaching, its calls count as the program's.",
                    where.dli_fname);
}

void glvnd_note_caveats(void)
{
    char names[300] = "";
    int count = 0, length = 0;
    for (int function = 0; function < FUNCTION_COUNT; function++)
        if (is_missed[function] && ++count <= 4)
            length += snprintf(names + length, sizeof names - length, ", %s", function_name(function));
    if (count)
        note_caveat("Calls are missing, since attaching could not catch %d of the functions: %s%s.", count, names + 2,
                    count > 4 ? " and others" : "");
    note_overlay(API_GLX, "glXSwapBuffers");
    note_overlay(API_EGL, "eglSwapBuffers");
}
