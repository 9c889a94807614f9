/* GL calls of the probe's own, made in the midst of the program's. */
#pragma once

#include "context.h"
#include "lookup.h"

/* Like GL(), and lists the function for `inject_prepare`. */
#define INJECT(name)                                                                                 \
    ({                                                                                               \
        static const uint16_t injected_id __attribute__((section("injected"), used)) = ID_##name;    \
        GL(name);                                                                                    \
    })

/* Looks up all that may be injected. Later, eglGetProcAddress would clear an error that the program has yet to read. */
void inject_prepare(void);

static inline int32_t inject_integer(uint32_t name)
{
    int32_t value = 0;
    INJECT(glGetIntegerv)(name, &value);
    return value;
}

/* The thread's context, or null where a call would be an error or be compiled into a display list.
 * Whoever comes from a call that is allowed after glBegin must heed `may_be_in_begin` too. */
static inline struct context *inject_context(const struct thread *thread)
{
    struct context *context = thread->context;
    return context && !context->is_in_begin && !context->is_in_list ? context : NULL;
}

/* Hooks that follow glBegin, glEnd and display lists. */
void inject_see_begin(struct call *call, bool is_inside);
void inject_see_list(struct call *call, uint32_t mode);
void inject_see_list_call(struct call *call);

/* Whether some display list has a glBegin or glEnd without the other. */
INTERNAL atomic_bool inject_lists_are_unbalanced;
