/* Stands in front of the real GLES driver, with the faults that FAULT names. Its GPU is the CPU: a draw takes 2 ms,
 * and a timestamp is the time at which it was asked for. It aborts if the caller would have had to wait. */
#include <dlfcn.h>
#include <stdbool.h>

#include "common.h"

enum { GPU_DISJOINT = 0x8fbb, LATE_DRAWS = 3 };

static uint64_t stamps[1 << 16];
static int ready_at[1 << 16], draws;
static bool is_disjoint;

static bool has(const char *fault)
{
    return strcmp(getenv("FAULT"), fault) == 0;
}

static int bits(void)
{
    return has("0-bits") ? 0 : has("30-bits") ? 30 : has("36-bits") ? 36 : 64;
}

/* Starts 30 ms before it wraps. */
static uint64_t counter(void)
{
    static int64_t start_ns;
    start_ns = start_ns ? start_ns : now_ns();
    uint64_t count = (uint64_t)((now_ns() - start_ns) * (has("drift") ? 1.05 : 1)) - 30000000;
    return bits() == 64 ? count : count & ((1ull << bits()) - 1);
}

void glDrawArrays(GLenum mode, GLint first, GLsizei count)
{
    spin_ns(2000000);
    is_disjoint |= ++draws == 20 && has("disjoint");
}

void glQueryCounterEXT(GLuint name, GLenum target)
{
    stamps[name] = counter() + (has("impossible") && draws == 20 ? 1800000000000 : 0);
    ready_at[name] = has("late") ? draws + LATE_DRAWS : 0;
}

void glGetQueryivEXT(GLenum target, GLenum name, GLint *value)
{
    *value = bits();
}

void glGetQueryObjectuivEXT(GLuint name, GLenum property, GLuint *value)
{
    *value = draws >= ready_at[name];
}

void glGetQueryObjectui64vEXT(GLuint name, GLenum property, GLuint64 *value)
{
    CHECK(draws >= ready_at[name]);
    *value = stamps[name];
}

void glGetInteger64v(GLenum name, GLint64 *value)
{
    *value = counter();
}

void glGetIntegerv(GLenum name, GLint *value)
{
    if (name != GPU_DISJOINT)
        return ((void (*)(GLenum, GLint *))dlsym(RTLD_NEXT, "glGetIntegerv"))(name, value);
    *value = is_disjoint;
    is_disjoint = false;
}
