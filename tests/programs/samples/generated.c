/* Spends its frames in code that it made itself, and names that code as a JIT compiler does. */
#include <sys/mman.h>
#include <sys/prctl.h>

#include "common.h"

#ifdef __x86_64__
static const uint8_t count_down[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#else
static const uint32_t count_down[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif

int main(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), path[32];
    memcpy(code, count_down, sizeof count_down);
    __builtin___clear_cache(code, code + sizeof count_down);
    sprintf(path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx %zx Script::update [optimised]\n", (unsigned long)code, sizeof count_down);
    fclose(map);
    open_gl(COMPATIBILITY, 8, 8);
    puts("ready");
    for (fflush(stdout);; swap())
        ((void (*)(long))code)(10000000);
}
