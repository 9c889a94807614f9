#include "modules.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

static _Thread_local pid_t own_pid; /* libdw passes its callback nothing of ours. */

/* The program may see other files than we do, or have had one replaced under it. */
static int find_elf(Dwfl_Module *module, void **user_data, const char *name, uint64_t base, char **path, void **elf)
{
    char inside[PATH_MAX + 32];
    struct stat status;
    snprintf(inside, sizeof inside, "/proc/%d/root%s", own_pid, name);
    if (name[0] == '/' && stat(inside, &status) == 0)
        return S_ISREG(status.st_mode) ? open(inside, O_RDONLY | O_CLOEXEC) : -1;
    /* Given the vDSO's name, libdw reads an image from the program's memory. It would otherwise use ptrace for that. */
    snprintf(inside, sizeof inside, "[vdso: %d]", own_pid);
    return libdw.dwfl_linux_proc_find_elf(module, user_data, inside, base, path, elf);
}

/* Unwinding must not wait for a search or a download. Names are found elsewhere. */
static int find_no_debuginfo(void)
{
    return -1;
}

bool modules_open(struct modules *modules, pid_t pid)
{
    static const struct dwfl_callbacks callbacks = {find_elf, find_no_debuginfo, NULL, NULL};
    *modules = (struct modules){.pid = own_pid = pid, .dwfl = libdw.dwfl_begin(&callbacks)};
    if (modules->dwfl)
        modules_refresh(modules, 0);
    return modules->count > 0;
}

void modules_close(struct modules *modules)
{
    if (modules->dwfl)
        libdw.dwfl_end(modules->dwfl);
    free(modules->mappings);
}

/* The mappings of one file, as they are gathered. */
struct file {
    char path[PATH_MAX];
    uint64_t start, end;
    size_t first_mapping;
};

static void report(struct modules *modules, const struct file *file)
{
    if (!file->path[0] || file->first_mapping == modules->count)
        return;
    Dwfl_Module *module = libdw.dwfl_report_module(modules->dwfl, file->path, file->start, file->end);
    for (size_t index = file->first_mapping; index < modules->count; index++)
        modules->mappings[index].module = module;
}

static void add_mapping(struct modules *modules, uint64_t start, uint64_t end)
{
    struct mapping *mappings = realloc(modules->mappings, (modules->count + 1) * sizeof *mappings);
    if (mappings) {
        modules->mappings = mappings;
        mappings[modules->count++] = (struct mapping){start, end, NULL};
    }
}

void modules_refresh(struct modules *modules, int64_t age_ns)
{
    int64_t now_ns = (int64_t)clock_ns(CLOCK_MONOTONIC);
    char line[PATH_MAX + 128], rights[8];
    snprintf(line, sizeof line, "/proc/%d/maps", modules->pid);
    FILE *maps = now_ns - modules->read_ns >= age_ns ? fopen(line, "re") : NULL;
    if (!maps)
        return;
    modules->read_ns = now_ns;
    /* That of a process which has ended is empty, while its last samples still need the old one. */
    if (fgets(line, sizeof line, maps)) {
        struct file file = {.path = ""};
        modules->count = 0;
        libdw.dwfl_report_begin(modules->dwfl);
        do {
            uint64_t start, end, offset;
            int path_at = 0;
            if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %7s %" SCNx64 " %*s %*s %n", &start, &end, rights, &offset, &path_at) < 4)
                continue;
            char *path = line + path_at;
            path[strcspn(path, "\n")] = 0;
            bool is_file = (path[0] == '/' && strncmp(path, "/memfd:", 7) != 0) || strcmp(path, "[vdso]") == 0;
            /* lld maps a small file's first page several times over. */
            if (is_file ? strcmp(path, file.path) != 0 || (!offset && start != file.end) : rights[2] == 'x') {
                report(modules, &file);
                file = (struct file){.start = start, .first_mapping = modules->count};
                snprintf(file.path, sizeof file.path, "%s", is_file && !offset ? path : "");
            }
            if (is_file)
                file.end = end;
            if (rights[2] == 'x')
                add_mapping(modules, start, end);
        } while (fgets(line, sizeof line, maps));
        report(modules, &file);
        libdw.dwfl_report_end(modules->dwfl, NULL, NULL);
    }
    fclose(maps);
}

const struct mapping *modules_find(const struct modules *modules, uint64_t address)
{
    for (size_t low = 0, high = modules->count; low < high;) {
        const struct mapping *middle = &modules->mappings[(low + high) / 2];
        if (address < middle->start)
            high = (low + high) / 2;
        else if (address >= middle->end)
            low = (low + high) / 2 + 1;
        else
            return middle;
    }
    return NULL;
}

uint32_t modules_location(const struct mapping *mapping, uint64_t address, struct output *output)
{
    if (!mapping->module)
        return output_location(output, 0, address);
    void **id;
    uint64_t bias = mapping->start, note_address;
    const char *path = libdw.dwfl_module_info(mapping->module, &id, NULL, NULL, NULL, NULL, NULL, NULL);
    libdw.dwfl_module_getelf(mapping->module, &bias);
    if (!*id) {
        const uint8_t *build_id = (const uint8_t *)"";
        int length = libdw.dwfl_module_build_id(mapping->module, &build_id, &note_address);
        const struct part parts[] = {{path, (uint32_t)strlen(path)}, {build_id, length > 0 ? (uint32_t)length : 0}};
        *id = (void *)(uintptr_t)output_module(output, TEXT_MODULE, 0, parts, COUNT_OF(parts));
    }
    return *id ? output_location(output, (uint32_t)(uintptr_t)*id, address - bias) : 0;
}
