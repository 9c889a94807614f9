/* Notes: messages of any length for the agent, written as the msgpack maps that glprof_protocol/notes.py declares.
 * Between `note_begin` and `note_end` a lock is held, so nothing there may call GL or begin another note. */
#pragma once

#include "shared.h"

struct note {
    struct process *process; /* Null without an agent, and then nothing is written. */
    uint64_t start, at, limit;
    uint8_t fields;
};

struct note note_begin(const char *kind, uint64_t id);
void note_integer(struct note *note, const char *key, int64_t value);
/* A negative length means up to the terminator. */
void note_text(struct note *note, const char *key, const char *text, ptrdiff_t length);
/* A list, from texts that each end with a terminator. */
void note_texts(struct note *note, const char *key, const char *texts, size_t size_bytes);
/* False if it did not fit, which is counted. */
bool note_end(struct note *note);

/* A sentence for whoever reads the figures. */
void note_caveat(const char *format, ...) __attribute__((format(printf, 1, 2)));

void note_after_fork(void);
