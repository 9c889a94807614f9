/* Puts a jump at the start of a function, so that every pointer to it leads elsewhere. Nothing is ever undone.
 * Jumps are planned while the program runs, and then written together, which takes no lock that the program has. */
#pragma once

#include "base.h"

bool divert_is_done(void *function);

/* Plans a jump from `function` to `target`. Returns what to call in order to run the function itself, or null if it
 * cannot be diverted. */
void *divert_plan(void *function, void *target);

/* Whether a thread that is about to run this instruction would land in the middle of a planned jump. */
bool divert_would_split(uintptr_t instruction);

size_t divert_planned_count(void);

/* Writes the planned jumps. Returns 0 or an errno. */
int divert_commit(void);

void divert_cancel(void);
