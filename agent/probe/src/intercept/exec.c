/* Keeps the probe first in LD_PRELOAD for the programs that this one starts. Launcher scripts overwrite that variable,
 * or put an overlay in front, which then calls the driver directly. Without GLPROF_AGENT, a child is left alone.
 *
 * The exec functions may run after vfork, so they take no lock and allocate only on the stack. */
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/sandbox.h"
#include "loader/elf.h"

#define PRELOAD "LD_PRELOAD="
#define NEXT(function) ((typeof(function) *)elf_find_in_libc(#function))

/* A larger environment is passed on as it is, since the stack may be small. */
enum { MAX_VARIABLES = 1024, MAX_PRELOAD_BYTES = 4096 };

struct plan {
    const char *probe, *others;
    size_t variable_count, preload_bytes;
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_entry(const char *list, const char *entry)
{
    return strcspn(list, ": ") == strlen(entry) && starts_with(list, entry);
}

/* False if the environment can stay as it is. */
static bool make_plan(char *const *environment, struct plan *plan)
{
    const struct link_map *probe = elf_probe();
    *plan = (struct plan){.probe = probe ? probe->l_name : "", .others = ""};
    bool has_agent = false;
    for (char *const *variable = environment; variable && *variable; variable++, plan->variable_count++) {
        has_agent |= starts_with(*variable, "GLPROF_AGENT=");
        if (starts_with(*variable, PRELOAD))
            plan->others = *variable + strlen(PRELOAD);
    }
    plan->preload_bytes = sizeof PRELOAD + strlen(plan->probe) + 1 + strlen(plan->others);
    if (!has_agent || is_entry(plan->others, plan->probe))
        return false;
    bool is_in_reach; /* Not so after a chroot. */
    KEEPING_ERRNO(is_in_reach = sandbox_is_closed() || access(plan->probe, R_OK) == 0);
    return is_in_reach && plan->variable_count <= MAX_VARIABLES && plan->preload_bytes <= MAX_PRELOAD_BYTES;
}

static char **follow_plan(const struct plan *plan, char *const *environment, char **variables, char *preload)
{
    char *end = stpcpy(stpcpy(preload, PRELOAD), plan->probe);
    for (const char *other = plan->others; *(other += strspn(other, ": ")); other += strcspn(other, ": "))
        if (!is_entry(other, plan->probe))
            end = mempcpy(stpcpy(end, ":"), other, strcspn(other, ": "));
    *end = 0;
    char **next = variables;
    for (size_t index = 0; index < plan->variable_count; index++)
        if (!starts_with(environment[index], PRELOAD))
            *next++ = environment[index];
    next[0] = preload;
    next[1] = NULL;
    return variables;
}

/* Returns `call`, in which `mended` is the environment with the probe first, if that differs from `environment`. */
#define RETURN_IF_MENDED(environment, call)                                      \
    struct plan plan;                                                            \
    if (make_plan(environment, &plan)) {                                         \
        char *variables[plan.variable_count + 2], preload[plan.preload_bytes];   \
        char **mended = follow_plan(&plan, environment, variables, preload);     \
        return call;                                                             \
    }

EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    RETURN_IF_MENDED(environment, NEXT(execve)(path, arguments, mended))
    return NEXT(execve)(path, arguments, environment);
}

EXPORT int execv(const char *path, char *const arguments[])
{
    RETURN_IF_MENDED(environ, NEXT(execve)(path, arguments, mended))
    return NEXT(execv)(path, arguments);
}

EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    RETURN_IF_MENDED(environment, NEXT(execvpe)(file, arguments, mended))
    return NEXT(execvpe)(file, arguments, environment);
}

EXPORT int execvp(const char *file, char *const arguments[])
{
    RETURN_IF_MENDED(environ, NEXT(execvpe)(file, arguments, mended))
    return NEXT(execvp)(file, arguments);
}

EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[])
{
    RETURN_IF_MENDED(environment, NEXT(posix_spawn)(pid, path, actions, attributes, arguments, mended))
    return NEXT(posix_spawn)(pid, path, actions, attributes, arguments, environment);
}

EXPORT int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[])
{
    RETURN_IF_MENDED(environment, NEXT(posix_spawnp)(pid, file, actions, attributes, arguments, mended))
    return NEXT(posix_spawnp)(pid, file, actions, attributes, arguments, environment);
}

EXPORT int fexecve(int file, char *const arguments[], char *const environment[])
{
    RETURN_IF_MENDED(environment, NEXT(fexecve)(file, arguments, mended))
    return NEXT(fexecve)(file, arguments, environment);
}

/* As a system call, since the C library has had this function only since 2.34. */
EXPORT int execveat(int folder, const char *path, char *const arguments[], char *const environment[], int flags)
{
    RETURN_IF_MENDED(environment, (int)syscall(SYS_execveat, folder, path, arguments, mended, flags))
    return (int)syscall(SYS_execveat, folder, path, arguments, environment, flags);
}

/* Returns `call`, in which `arguments` are those from `first` on, and `list` has come to what follows their null. */
#define RETURN_WITH_ARGUMENTS(first, call)                       \
    va_list list;                                                \
    size_t count = 1;                                            \
    va_start(list, first);                                       \
    for (const char *word = first; word; count++)                \
        word = va_arg(list, const char *);                       \
    va_end(list);                                                \
    char *arguments[count];                                      \
    va_start(list, first);                                       \
    for (size_t index = 0; index < count; index++)               \
        arguments[index] = index ? va_arg(list, char *) : (char *)first; \
    int result = call;                                           \
    va_end(list);                                                \
    return result

EXPORT int execl(const char *path, const char *first, ...)
{
    RETURN_WITH_ARGUMENTS(first, execv(path, arguments));
}

EXPORT int execlp(const char *file, const char *first, ...)
{
    RETURN_WITH_ARGUMENTS(first, execvp(file, arguments));
}

EXPORT int execle(const char *path, const char *first, ...)
{
    RETURN_WITH_ARGUMENTS(first, execve(path, arguments, va_arg(list, char **)));
}

static char *append_quoted(char *end, const char *text)
{
    *end++ = '\'';
    for (; *text; text++)
        end = *text == '\'' ? stpcpy(end, "'\\''") : (*end = *text, end + 1);
    return stpcpy(end, "'");
}

/* `system` and `popen` take no environment, so their shell is made to start another that has the probe. The result is to
 * be freed, and null if the command can stay as it is. */
static char *with_probe(const char *command)
{
    struct plan plan;
    if (!command || !make_plan(environ, &plan))
        return NULL;
    char *variables[plan.variable_count + 2], preload[plan.preload_bytes];
    follow_plan(&plan, environ, variables, preload);
    char *mended = malloc(4 * (strlen(preload) + strlen(command)) + 64);
    if (mended) {
        char *end = append_quoted(stpcpy(mended, "export "), preload);
        stpcpy(append_quoted(stpcpy(end, "; exec /bin/sh -c -- "), command), " sh");
    }
    return mended;
}

EXPORT int system(const char *command)
{
    char *mended = with_probe(command);
    int status = NEXT(system)(mended ? mended : command);
    KEEPING_ERRNO(free(mended));
    return status;
}

EXPORT FILE *popen(const char *command, const char *mode)
{
    char *mended = with_probe(command);
    FILE *pipe = NEXT(popen)(mended ? mended : command, mode);
    KEEPING_ERRNO(free(mended));
    return pipe;
}
