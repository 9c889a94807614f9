/* The agent keeps names for a recording that may start later, until it hears that the thing named is gone. */
#pragma once

#include "shm/note.h"

/* `kind` and `id` are those of the note that named it. */
static inline void note_gone(const char *kind, uint64_t id)
{
    struct note note = note_begin("gone", id);
    note_text(&note, "kind", kind, -1);
    note_end(&note);
}
