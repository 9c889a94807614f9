/* The part of elfutils' libdw that unwinding takes. Its header, elfutils/libdwfl.h, explains each function. */
#pragma once

#include <elf.h>
#include <sys/types.h>

#include "base/base.h"

typedef struct Dwfl Dwfl;
typedef struct Dwfl_Module Dwfl_Module;
typedef struct Dwfl_Thread Dwfl_Thread;
typedef struct Dwfl_Frame Dwfl_Frame;

typedef int find_elf_function(Dwfl_Module *, void **user_data, const char *name, uint64_t base, char **path, void **elf);

struct dwfl_callbacks {
    find_elf_function *find_elf;
    int (*find_debuginfo)(void);
    void *section_address, *debuginfo_path;
};

struct dwfl_thread_callbacks {
    pid_t (*next_thread)(Dwfl *, void *argument, void **thread_argument);
    bool (*get_thread)(Dwfl *, pid_t, void *argument, void **thread_argument);
    bool (*memory_read)(Dwfl *, uint64_t address, uint64_t *result, void *argument);
    bool (*set_initial_registers)(Dwfl_Thread *, void *thread_argument);
    void *detach, *thread_detach;
};

struct dwarf_op {
    uint8_t atom;
    uint64_t numbers[3];
};

#define LIBDW_FUNCTIONS(F)                                                                                             \
    F(Dwfl *, dwfl_begin, const struct dwfl_callbacks *)                                                               \
    F(void, dwfl_end, Dwfl *)                                                                                          \
    F(void, dwfl_report_begin, Dwfl *)                                                                                 \
    F(Dwfl_Module *, dwfl_report_module, Dwfl *, const char *, uint64_t, uint64_t)                                     \
    F(int, dwfl_report_end, Dwfl *, void *, void *)                                                                    \
    F(int, dwfl_linux_proc_find_elf, Dwfl_Module *, void **, const char *, uint64_t, char **, void **)                 \
    F(const char *, dwfl_module_info, Dwfl_Module *, void ***, void *, void *, void *, void *, void *, void *)         \
    F(void *, dwfl_module_getelf, Dwfl_Module *, uint64_t *)                                                           \
    F(int, dwfl_module_build_id, Dwfl_Module *, const uint8_t **, uint64_t *)                                          \
    F(int, dwfl_module_getsymtab, Dwfl_Module *)                                                                       \
    F(const char *, dwfl_module_getsym_info, Dwfl_Module *, int, Elf64_Sym *, uint64_t *, void *, void *, void *)      \
    F(void *, dwfl_module_eh_cfi, Dwfl_Module *, uint64_t *)                                                           \
    F(int, dwarf_cfi_addrframe, void *, uint64_t, void **)                                                             \
    F(int, dwarf_frame_info, void *, uint64_t *, uint64_t *, bool *)                                                   \
    F(int, dwarf_frame_register, void *, int, struct dwarf_op *, struct dwarf_op **, size_t *)                         \
    F(bool, dwfl_attach_state, Dwfl *, void *, pid_t, const struct dwfl_thread_callbacks *, void *)                    \
    F(bool, dwfl_thread_state_registers, Dwfl_Thread *, int, unsigned, const uint64_t *)                               \
    F(void, dwfl_thread_state_register_pc, Dwfl_Thread *, uint64_t)                                                    \
    F(int, dwfl_getthread_frames, Dwfl *, pid_t, int (*)(Dwfl_Frame *, void *), void *)                                \
    F(bool, dwfl_frame_pc, Dwfl_Frame *, uint64_t *, bool *)

#define LIBDW_POINTER(returns, name, ...) returns (*name)(__VA_ARGS__);
HIDDEN_EXTERN struct libdw {
    LIBDW_FUNCTIONS(LIBDW_POINTER)
} libdw;

/* False if it is not installed. */
bool libdw_load(void);
