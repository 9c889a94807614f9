/* unloading PROBE: loads the probe late, as attaching does, and uses it while a later library is half unloaded: still
 * in the loader's list, but no longer readable. */
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "common.h"

int main(int count, char **arguments)
{
    void *probe = dlopen(arguments[count - 1], RTLD_NOW), *later = dlopen("libresolv.so.2", RTLD_NOW);
    struct link_map *map;
    CHECK(probe && later && dlinfo(later, RTLD_DI_LINKMAP, &map) == 0);
    typeof(prctl) *probes_prctl = dlsym(probe, "prctl");
    CHECK(probes_prctl != prctl);
    CHECK(mprotect((void *)((uintptr_t)map->l_ld & -(uintptr_t)getpagesize()), getpagesize(), PROT_NONE) == 0);
    char name[16] = "";
    probes_prctl(PR_GET_NAME, name);
    _exit(strcmp(name, "unloading") != 0);
}
