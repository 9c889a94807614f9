#include "python.h"

#include <string.h>

enum { FIRST_MINOR = 11, SELF_DESCRIBING_MINOR = 13, MAX_THREADS = 1024, MAX_TEXT_BYTES = 1024, MAX_TABLE_BYTES = 1 << 16 };
enum { OWNED_BY_C_STACK = 3, IS_ENTRY_IN_3_11 = 68 };

/* The offset of each field. From 3.13 on, the index of the word in _Py_DebugOffsets that has it. */
static const uint8_t layouts[][PYTHON_FIELDS] = {
    {40, 16, 8, 160, 56, 48, 32, 56, 69, 112, 128, 136, 72, 184, 32, 16, 48, 16, 32},
    {40, 72, 8, 144, 56, 8, 0, 56, 70, 112, 128, 136, 68, 192, 32, 16, 40, 16, 32},
    {5, 9, 21, 25, 23, 29, 30, 31, 33, 35, 37, 38, 39, 43, 68, 69, 70, 65, 66},
    {5, 9, 24, 28, 26, 32, 33, 34, 36, 40, 42, 43, 44, 48, 78, 79, 80, 75, 76},
    {5, 9, 24, 31, 26, 40, 41, 42, 44, 48, 50, 51, 52, 56, 90, 91, 92, 87, 88},
};

static uint64_t field(const struct python *python, uint64_t object, enum python_field name, size_t size_bytes)
{
    return object ? memory_number(python->memory, object + python->offsets[name], size_bytes) : 0;
}

static void find_in(struct python *python, const struct mapping *mapping)
{
    uint64_t runtime = 0, version = 0, address;
    for (int index = libdw.dwfl_module_getsymtab(mapping->module); index-- > 0;) {
        Elf64_Sym symbol;
        const char *name = libdw.dwfl_module_getsym_info(mapping->module, index, &symbol, &address, NULL, NULL, NULL);
        if (name && symbol.st_shndx != SHN_UNDEF && strcmp(name, "_PyRuntime") == 0)
            runtime = address;
        if (name && symbol.st_shndx != SHN_UNDEF && strcmp(name, "Py_Version") == 0)
            version = memory_number(python->memory, address, 4);
    }
    if (!runtime)
        return;
    python->minor = version ? (int)(version >> 16 & 0xff) : FIRST_MINOR - 1;
    if ((size_t)(python->minor - FIRST_MINOR) >= COUNT_OF(layouts))
        return;
    bool describes_itself = python->minor >= SELF_DESCRIBING_MINOR;
    for (int name = 0; name < PYTHON_FIELDS; name++) {
        uint64_t entry = layouts[python->minor - FIRST_MINOR][name];
        python->offsets[name] = describes_itself ? memory_number(python->memory, runtime + 8 * entry, 8) : entry;
    }
    python->is_free_threaded = describes_itself && memory_number(python->memory, runtime + 16, 8);
    python->runtime = runtime;
    python->code_address = mapping->start;
}

void python_find(struct python *python, const struct modules *modules, struct memory *memory)
{
    python->memory = memory;
    bool is_program = true; /* It comes first, and may have Python linked into it. */
    for (const struct mapping *mapping = modules->mappings; mapping < modules->mappings + modules->count && !python->minor; mapping++) {
        if (!mapping->module)
            continue;
        if (is_program || strstr(libdw.dwfl_module_info(mapping->module, NULL, NULL, NULL, NULL, NULL, NULL, NULL), "/libpython3"))
            find_in(python, mapping);
        is_program = false;
    }
}

/* Its first byte says how many each letter takes. */
static struct part read_text(const struct python *python, uint64_t text, uint8_t *into)
{
    uint64_t state = field(python, text, TEXT_STATE, 4) >> (python->is_free_threaded && python->minor > 13 ? 8 : 2);
    uint64_t size_bytes = (into[0] = state & 7) * field(python, text, TEXT_LENGTH, 8);
    uint64_t more_head_bytes = state & 16 ? 0 : python->minor == 11 ? 24 : 16; /* Unless it is ASCII. */
    size_bytes = size_bytes < MAX_TEXT_BYTES ? size_bytes : MAX_TEXT_BYTES;
    bool is_read = memory_read(python->memory, text + python->offsets[TEXT_LETTERS] + more_head_bytes, into + 1, size_bytes);
    return (struct part){into, is_read && state & 8 && (into[0] == 1 || into[0] == 2 || into[0] == 4) ? (uint32_t)size_bytes + 1 : 0};
}

/* 0 for what is no code object, as when a frame changed while it was read. */
static uint32_t module_of(struct python *python, uint64_t code, struct output *output)
{
    uint64_t name = field(python, code, CODE_NAME, 8), table = field(python, code, CODE_LINE_TABLE, 8);
    uint32_t first_line = (uint32_t)field(python, code, CODE_FIRST_LINE, 4);
    /* The address alone may be that of an earlier one. */
    uint64_t key = (((code * 0x9e3779b97f4a7c15 ^ name) * 0x9e3779b97f4a7c15 ^ table) + first_line) | 1ull << 63;
    uintptr_t id = (uintptr_t)hashmap_get(&python->codes, key);
    if (id || !name)
        return (uint32_t)id;
    static _Thread_local uint8_t texts[2][MAX_TEXT_BYTES + 1], lines[MAX_TABLE_BYTES];
    uint64_t table_bytes = field(python, table, BYTES_LENGTH, 8);
    if (table_bytes > sizeof lines || !memory_read(python->memory, table + python->offsets[BYTES_DATA], lines, table_bytes))
        table_bytes = 0;
    const struct part parts[] = {read_text(python, field(python, code, CODE_FILE, 8), texts[0]), read_text(python, name, texts[1]),
                                 {lines, (uint32_t)table_bytes}};
    if (parts[0].size_bytes && parts[1].size_bytes && (id = output_module(output, TEXT_CODE, first_line, parts, COUNT_OF(parts))))
        hashmap_put(&python->codes, key, (void *)id);
    return (uint32_t)id;
}

static uint64_t state_of(const struct python *python, pid_t thread)
{
    uint64_t state = field(python, field(python, python->runtime, RUNTIME_INTERPRETERS, 8), INTERPRETER_THREADS, 8);
    for (int count = 0; state && count < MAX_THREADS; count++, state = field(python, state, THREAD_NEXT, 8))
        if (field(python, state, THREAD_ID, 8) == (uint64_t)thread)
            return state;
    return 0;
}

/* Each time that C calls Python, the interpreter leaves something on the native stack: in 3.11 a _PyCFrame, and later
 * a frame of its own. */
void python_read(struct python *python, pid_t thread, struct output *output)
{
    python->depth = 0;
    uint64_t frame = python->runtime ? field(python, state_of(python, thread), THREAD_FRAME, 8) : 0, c_frame = frame;
    if (frame && python->minor < 13)
        frame = memory_number(python->memory, c_frame + (python->minor == 11 ? 8 : 0), 8);
    for (int step = 0, anchored = 0; frame && step < 2 * MAX_PYTHON_DEPTH; step++, frame = field(python, frame, FRAME_PREVIOUS, 8)) {
        bool is_on_c_stack = field(python, frame, FRAME_OWNER, 1) >= OWNED_BY_C_STACK;
        uint64_t code = field(python, frame, FRAME_CODE, 8) & ~3ull; /* Later versions tag it. */
        uint32_t module = is_on_c_stack || python->depth == MAX_PYTHON_DEPTH ? 0 : module_of(python, code, output);
        uint64_t offset = field(python, frame, FRAME_INSTRUCTION, 8) - code - python->offsets[CODE_INSTRUCTIONS];
        uint32_t location = module ? output_location(output, module, offset >> 24 ? 0 : offset) : 0;
        if (location)
            python->frames[python->depth++] = (struct python_frame){location, UINT64_MAX};
        bool is_entry = python->minor == 11 && memory_number(python->memory, frame + IS_ENTRY_IN_3_11, 1);
        for (; (is_on_c_stack || is_entry) && anchored < python->depth; anchored++)
            python->frames[anchored].anchor = is_entry ? c_frame : frame;
        if (is_entry)
            c_frame = memory_number(python->memory, c_frame + 16, 8);
    }
}

void python_close(struct python *python)
{
    hashmap_clear(&python->codes);
}
