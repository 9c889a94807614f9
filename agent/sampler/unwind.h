/* From a snapshot to the thread's native frames, by the program's unwind tables, which libdw reads and applies. */
#pragma once

#include "memory.h"
#include "modules.h"
#include "snapshot.h"

enum { MAX_DEPTH = 512 };

struct native_frame {
    uint64_t pc;  /* Within the call, for all but the innermost. */
    uint64_t top; /* The highest address of the frame's part of the stack. */
    const struct mapping *mapping;
};

struct unwinder {
    struct modules *modules;
    struct memory *memory;
    size_t word_bytes;
    struct hashmap outermost; /* By address: 1 if a stack ends there, 2 if not. */

    const struct snapshot *snapshot;
    uint64_t guessed_frame_pointer, highest_read, strayed_to;

    struct native_frame frames[MAX_DEPTH]; /* From the innermost out. */
    int depth;
};

bool unwinder_open(struct unwinder *unwinder, struct modules *modules, struct memory *memory);
void unwinder_close(struct unwinder *unwinder);

/* Fills `frames`, and says whether they reach the thread's start. */
bool unwind(struct unwinder *unwinder, pid_t thread, const struct snapshot *snapshot);
