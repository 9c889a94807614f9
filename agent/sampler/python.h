/* A thread's Python frames, read from the memory of CPython 3.11 to 3.15. */
#pragma once

#include "memory.h"
#include "modules.h"

enum { MAX_PYTHON_DEPTH = 256 };

enum python_field {
    RUNTIME_INTERPRETERS, INTERPRETER_THREADS, THREAD_NEXT, THREAD_ID, THREAD_FRAME,
    FRAME_PREVIOUS, FRAME_CODE, FRAME_INSTRUCTION, FRAME_OWNER,
    CODE_FILE, CODE_NAME, CODE_LINE_TABLE, CODE_FIRST_LINE, CODE_INSTRUCTIONS,
    TEXT_STATE, TEXT_LENGTH, TEXT_LETTERS, BYTES_LENGTH, BYTES_DATA, PYTHON_FIELDS,
};

struct python_frame {
    uint32_t location;
    uint64_t anchor; /* An address in the native frame of the interpreter that runs it. */
};

struct python {
    struct memory *memory;
    uint64_t runtime;     /* 0 without a Python that can be read. */
    uint64_t code_address; /* In the interpreter's own code. */
    int minor;
    bool is_free_threaded;
    uint64_t offsets[PYTHON_FIELDS];
    struct hashmap codes;

    struct python_frame frames[MAX_PYTHON_DEPTH]; /* From the innermost out. */
    int depth;
};

/* Sets `minor` also for a version that cannot be read. */
void python_find(struct python *python, const struct modules *modules, struct memory *memory);
void python_read(struct python *python, pid_t thread, struct output *output);
void python_close(struct python *python);
