#include "collectors/modules.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shm/note.h"

static char program_path[PATH_MAX];

void modules_prepare(void)
{
    if (readlink("/proc/self/exe", program_path, sizeof program_path - 1) < 0)
        strcpy(program_path, "program");
}

char *module_path(const struct dl_phdr_info *object)
{
    const char *name = object->dlpi_name, *slash = strrchr(name, '/');
    bool is_kernels = strncmp(name, "linux-", strlen("linux-")) == 0;
    if (!name[0] || name[0] == '/' || is_kernels)
        return strdup(name[0] ? name : program_path);
    /* The loader remembers where a relative path led, though the program may have changed its folder since. */
    struct link_map *map = _r_debug.r_map;
    while (map && map->l_name != name)
        map = map->l_next;
    char folder[PATH_MAX], *path;
    if (!map || dlinfo(map, RTLD_DI_ORIGIN, folder) != 0)
        return strdup(name);
    return asprintf(&path, "%s/%s", folder, slash ? slash + 1 : name) < 0 ? NULL : path;
}

static int announce(struct dl_phdr_info *object, size_t size, void *is_first)
{
    /* Under the loader's lock. */
    static unsigned long long told_loads;
    static uint32_t told_generation;
    if (*(bool *)is_first && told_loads == object->dlpi_adds && told_generation == session.generation)
        return 1;
    *(bool *)is_first = false;
    told_loads = object->dlpi_adds;
    told_generation = session.generation;

    char *path = module_path(object);
    for (const ElfW(Phdr) *header = object->dlpi_phdr; header < object->dlpi_phdr + object->dlpi_phnum; header++) {
        if (header->p_type == PT_LOAD && header->p_flags & PF_X) {
            struct note note = note_begin("loadedcode", object->dlpi_addr + header->p_vaddr);
            note_integer(&note, "size_bytes", (int64_t)header->p_memsz);
            note_integer(&note, "offset", (int64_t)header->p_vaddr);
            note_text(&note, "path", path, -1);
            note_end(&note);
        }
    }
    free(path);
    return 0;
}

void modules_announce(void)
{
    dl_iterate_phdr(announce, &(bool){true});
}
