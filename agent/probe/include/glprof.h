/* glprof.h: zones, counters and control of recording, from a C or C++ program. Copy this file; there is nothing to link
 * (before glibc 2.34, -ldl). Unless glprof started the program, each call is a test and a jump. */
#ifndef GLPROF_H
#define GLPROF_H

#include <stdint.h>
#ifdef __linux__
#include <dlfcn.h>
#endif

/* The latest frame. A figure that was not measured is -1. */
typedef struct glprof_frame_stats {
    int64_t frames;   /* How many have ended. */
    int64_t frame_ns;
    int64_t cpu_ns;   /* What its thread spent on a CPU. */
    int64_t swap_ns;
    int64_t gpu_ns;   /* Of the latest frame whose timings are in, while GPU time is gathered. */
    int64_t recording;
} glprof_frame_stats;

struct glprof_api {
    void (*zone_begin)(const char *name);
    void (*zone_end)(void);
    void (*pause)(void);
    void (*resume)(void);
    void (*frame)(void);
    int (*stats)(glprof_frame_stats *out);
};

static __inline__ const struct glprof_api *glprof_find_api(void)
{
#ifdef __linux__
    static const struct glprof_api absent = {0, 0, 0, 0, 0, 0};
    static const struct glprof_api *found;
    const struct glprof_api *api = __atomic_load_n(&found, __ATOMIC_RELAXED);
    if (!api) {
        api = (const struct glprof_api *)dlsym((void *)0, "glprof_api_1");
        if (!api) {
            dlerror();
            api = &absent;
        }
        __atomic_store_n(&found, api, __ATOMIC_RELAXED);
    }
    return api == &absent ? 0 : api;
#else
    return 0;
#endif
}

#define GLPROF_CALL_(call) const struct glprof_api *api = glprof_find_api(); if (api) api->call

/* Zones nest, and belong to the calling thread. The name is copied. */
static __inline__ void glprof_zone_begin(const char *name) { GLPROF_CALL_(zone_begin(name)); }
static __inline__ void glprof_zone_end(void) { GLPROF_CALL_(zone_end()); }

/* Between these, a recording gets frame times and nothing else, from all threads. */
static __inline__ void glprof_pause(void) { GLPROF_CALL_(pause()); }
static __inline__ void glprof_resume(void) { GLPROF_CALL_(resume()); }

/* Ends a frame, for a program that never swaps. */
static __inline__ void glprof_frame(void) { GLPROF_CALL_(frame()); }

/* Returns 0, and leaves `out` alone, without glprof or before the first frame. */
static __inline__ int glprof_stats(glprof_frame_stats *out)
{
    const struct glprof_api *api = glprof_find_api();
    return api ? api->stats(out) : 0;
}

/* Adds a value to the track of that name, such as the number of enemies. The name is copied. */
static __inline__ void glprof_counter(const char *name, double value)
{
#ifdef __linux__
    static void (*found)(const char *, double);
    static int has_looked;
    void (*add)(const char *, double);
    if (!__atomic_load_n(&has_looked, __ATOMIC_ACQUIRE)) {
        void *symbol = glprof_find_api() ? dlsym((void *)0, "glprof_counter_1") : 0;
        if (!symbol && glprof_find_api())
            dlerror();
        __builtin_memcpy(&add, &symbol, sizeof add);
        __atomic_store_n(&found, add, __ATOMIC_RELAXED);
        __atomic_store_n(&has_looked, 1, __ATOMIC_RELEASE);
    }
    add = __atomic_load_n(&found, __ATOMIC_RELAXED);
    if (add)
        add(name, value);
#else
    (void)name;
    (void)value;
#endif
}

/* GLPROF_ZONE("name"); makes the rest of the enclosing block a zone. */
#define GLPROF_JOIN2_(one, other) one##other
#define GLPROF_JOIN_(one, other) GLPROF_JOIN2_(one, other)
#ifdef __cplusplus
namespace {
class glprof_scope {
public:
    explicit glprof_scope(const char *name) { glprof_zone_begin(name); }
    ~glprof_scope() { glprof_zone_end(); }

private:
    glprof_scope(const glprof_scope &);
    glprof_scope &operator=(const glprof_scope &);
};
}
#define GLPROF_ZONE(name) glprof_scope GLPROF_JOIN_(glprof_scope_, __LINE__)(name)
#else
static __inline__ void glprof_scope_end_(int *unused) { (void)unused; glprof_zone_end(); }
#define GLPROF_ZONE(name) \
    int GLPROF_JOIN_(glprof_scope_, __LINE__) __attribute__((cleanup(glprof_scope_end_), unused)) = (glprof_zone_begin(name), 0)
#endif

#endif
