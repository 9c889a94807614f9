#include "unwind.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_GUESSES = 16, NEW_CODE_NS = 20000000, LONGEST_FUNCTION_BYTES = 64 << 10 };

/* DWARF's numbers. `order` has the place among perf's registers of each. */
struct machine {
    unsigned count, frame_pointer, sp;
    uint8_t order[MAX_REGISTERS];
};

static const struct machine *machine_of(const struct unwinder *unwinder)
{
#if defined(__x86_64__)
    static const struct machine wide = {17, 6, 7, {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8}};
    static const struct machine narrow = {9, 5, 4, {0, 2, 3, 1, 7, 6, 4, 5, 8}};
    return unwinder->word_bytes == 4 ? &narrow : &wide;
#else
    static const struct machine arm = {32, 29, 31, {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                                    16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31}};
    return &arm;
#endif
}

static bool read_word(struct unwinder *unwinder, uint64_t address, uint64_t *word)
{
    const struct snapshot *snapshot = unwinder->snapshot;
    uint64_t offset = address - snapshot->sp;
    *word = 0;
    if (offset < snapshot->stack_bytes && offset + unwinder->word_bytes <= snapshot->stack_bytes)
        memcpy(word, snapshot->stack + offset, unwinder->word_bytes);
    else if (!snapshot->is_recent || !memory_read(unwinder->memory, address, word, unwinder->word_bytes))
        return false;
#if defined(__aarch64__)
    *word &= (1ull << 48) - 1; /* A return address may be signed. */
#endif
    return true;
}

static bool on_memory_read(Dwfl *dwfl, uint64_t address, uint64_t *word, void *argument)
{
    struct unwinder *unwinder = argument;
    unwinder->highest_read = address > unwinder->highest_read ? address : unwinder->highest_read;
    return read_word(unwinder, address, word);
}

static pid_t on_next_thread(Dwfl *dwfl, void *argument, void **thread_argument)
{
    return 0;
}

static bool on_get_thread(Dwfl *dwfl, pid_t thread, void *argument, void **thread_argument)
{
    *thread_argument = argument;
    return true;
}

static bool on_set_registers(Dwfl_Thread *thread, void *argument)
{
    const struct unwinder *unwinder = argument;
    const struct snapshot *snapshot = unwinder->snapshot;
    const struct machine *machine = machine_of(unwinder);
    for (unsigned number = 0; snapshot->has_registers && number < machine->count; number++)
        libdw.dwfl_thread_state_registers(thread, (int)number, 1, &snapshot->registers[machine->order[number]]);
    if (unwinder->guessed_frame_pointer)
        libdw.dwfl_thread_state_registers(thread, (int)machine->frame_pointer, 1, &unwinder->guessed_frame_pointer);
    libdw.dwfl_thread_state_register_pc(thread, snapshot->pc);
    return libdw.dwfl_thread_state_registers(thread, (int)machine->sp, 1, &snapshot->sp);
}

static int on_frame(Dwfl_Frame *frame, void *argument)
{
    struct unwinder *unwinder = argument;
    uint64_t pc;
    bool is_interrupted = true;
    if (unwinder->depth)
        unwinder->frames[unwinder->depth - 1].top = unwinder->highest_read;
    if (unwinder->depth == MAX_DEPTH || !libdw.dwfl_frame_pc(frame, &pc, &is_interrupted))
        return 1;
    const struct mapping *mapping = modules_find(unwinder->modules, pc -= !is_interrupted);
    if (!mapping) {
        unwinder->strayed_to = pc;
        return 1;
    }
    unwinder->frames[unwinder->depth++] = (struct native_frame){pc, UINT64_MAX, mapping};
    return 0;
}

/* libdw ends in the same way at a thread's start as where it is stuck. The tables tell: there is no return address. */
static bool is_outermost(struct unwinder *unwinder, const struct native_frame *frame)
{
    uintptr_t known = (uintptr_t)hashmap_get(&unwinder->outermost, frame->pc);
    if (known)
        return known == 1;
    uint64_t bias;
    void *table = frame->mapping->module ? libdw.dwfl_module_eh_cfi(frame->mapping->module, &bias) : NULL, *row = NULL;
    struct dwarf_op room[3], *rule = NULL;
    size_t length = 1;
    if (table && libdw.dwarf_cfi_addrframe(table, frame->pc - bias, &row) == 0)
        libdw.dwarf_frame_register(row, libdw.dwarf_frame_info(row, NULL, NULL, NULL), room, &rule, &length);
    free(row);
    bool has_no_caller = !length && rule == room;
    hashmap_put(&unwinder->outermost, frame->pc, (void *)(uintptr_t)(has_no_caller ? 1 : 2));
    return has_no_caller;
}

static bool walk(struct unwinder *unwinder, pid_t thread, uint64_t guessed_frame_pointer)
{
    unwinder->guessed_frame_pointer = guessed_frame_pointer;
    unwinder->depth = 0;
    unwinder->strayed_to = 0;
    unwinder->highest_read = unwinder->snapshot->sp;
    libdw.dwfl_getthread_frames(unwinder->modules->dwfl, thread, on_frame, unwinder);
    return unwinder->depth && is_outermost(unwinder, &unwinder->frames[unwinder->depth - 1]);
}

/* Whether the word could be where `callee` returns to. Calls that have long returned leave theirs on the stack too. */
static bool may_return_from(struct unwinder *unwinder, uint64_t address, const struct native_frame *callee)
{
    const struct mapping *mapping = modules_find(unwinder->modules, address);
    uint64_t code = mapping ? memory_number(unwinder->memory, address - 8, 8) : 0;
#if defined(__x86_64__)
    bool is_direct = (code >> 24 & 0xff) == 0xe8;
    int64_t distance = (int32_t)(code >> 32);
#else
    bool is_direct = code >> 58 == 0x25;
    int64_t distance = ((int64_t)(code << 6) >> 38) * 4 - 4;
#endif
    return code && (!is_direct || mapping != callee->mapping || callee->pc - (address + distance) < LONGEST_FUNCTION_BYTES);
}

/* A function that was built with a frame pointer cannot be unwound without it. It points at the saved one, which lies
 * just below the return address. A guess counts only if it leads all the way out. */
static bool guess_frame_pointer(struct unwinder *unwinder, pid_t thread)
{
    const struct snapshot *snapshot = unwinder->snapshot;
    const struct native_frame stuck = unwinder->frames[unwinder->depth - 1];
    uint64_t at = unwinder->depth > 1 ? unwinder->frames[unwinder->depth - 2].top : snapshot->sp, word;
    for (int guesses = 0; guesses < MAX_GUESSES && at < snapshot->sp + snapshot->stack_bytes; at += unwinder->word_bytes) {
        if (!read_word(unwinder, at + unwinder->word_bytes, &word) || !may_return_from(unwinder, word, &stuck))
            continue;
        if (walk(unwinder, thread, at))
            return true;
        guesses++;
    }
    return walk(unwinder, thread, 0);
}

bool unwind(struct unwinder *unwinder, pid_t thread, const struct snapshot *snapshot)
{
    unwinder->snapshot = snapshot;
    if (walk(unwinder, thread, 0))
        return true;
    /* Perhaps into a library that was loaded a moment ago. Reading the list again moves the mappings. */
    int64_t read_ns = unwinder->modules->read_ns;
    if (unwinder->strayed_to)
        modules_refresh(unwinder->modules, unwinder->depth ? 10 * NEW_CODE_NS : NEW_CODE_NS);
    if (unwinder->modules->read_ns != read_ns && walk(unwinder, thread, 0))
        return true;
    return unwinder->depth && !snapshot->has_registers && guess_frame_pointer(unwinder, thread);
}

bool unwinder_open(struct unwinder *unwinder, struct modules *modules, struct memory *memory)
{
    static const struct dwfl_thread_callbacks callbacks = {on_next_thread, on_get_thread, on_memory_read, on_set_registers, NULL, NULL};
    unwinder->modules = modules;
    unwinder->memory = memory;
    unwinder->word_bytes = modules->mappings[modules->count - 1].end >> 32 ? 8 : 4;
    return libdw.dwfl_attach_state(modules->dwfl, NULL, modules->pid, &callbacks, unwinder);
}

void unwinder_close(struct unwinder *unwinder)
{
    hashmap_clear(&unwinder->outermost);
}
