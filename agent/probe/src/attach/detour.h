/* Puts a jump at the start of a function, so that every pointer to it leads elsewhere. Nothing is ever undone.
 * Jumps are planned while the program runs, and then written together, which takes no lock that the program has. */
#pragma once

#include "base/base.h"

bool detour_is_done(void *function);

/* Plans a jump from `function` to `target`. Returns what to call in order to run the function itself, or null if it
 * cannot be detoured. */
void *detour_plan(void *function, void *target);

/* Whether a thread that is about to run this instruction would land in the middle of a planned jump. */
bool detour_would_split(uintptr_t instruction);

size_t detour_planned_count(void);

/* Writes the planned jumps. Returns 0 or an errno. */
int detour_commit(void);

void detour_cancel(void);
