/* How a lower layer lets the higher ones act, without knowing them. The linker gathers the pieces, so nothing has to
 * be registered, and all of it works before any constructor has run.
 *
 *     DECLARE_HOOK(frame_ended, const struct call *call);      in the lower layer's header
 *     RUN_HOOK(frame_ended, call);                             in its code
 *     ON(frame_ended, const struct call *call) { ... }         in any file above it
 *
 * The handlers of one hook run in no particular order.
 */
#pragma once

#include "base/base.h"

#define DECLARE_HOOK(name, ...)            \
    typedef void name##_hook(__VA_ARGS__); \
    HIDDEN_EXTERN name##_hook *const __start_on_##name[], *const __stop_on_##name[]

#define ON(name, ...)                                                                                \
    static name##_hook handle_##name;                                                                \
    static name##_hook *const name##_entry __attribute__((section("on_" #name), used)) = handle_##name; \
    static void handle_##name(__VA_ARGS__)

#define RUN_HOOK(name, ...)                                                                  \
    do {                                                                                     \
        for (name##_hook *const *hook = __start_on_##name; hook < __stop_on_##name; hook++)  \
            (*hook)(__VA_ARGS__);                                                            \
    } while (0)

/* State that a higher layer keeps in each thread or context. A variable that is declared in such a section only
 * reserves the room: each owner has a zeroed copy of the section, and STATE_IN finds the variable in it. */
#define STATE_SECTION(name) __attribute__((section(#name), used, aligned(16)))
#define STATE_BYTES(name) ((size_t)(__stop_##name - __start_##name))
#define STATE_IN(copy, name, variable) \
    ((typeof(&(variable)))((uintptr_t)(copy) + ((uintptr_t)&(variable) - (uintptr_t)__start_##name)))
