#include "attach/detour.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "attach/trampoline.h"

enum { ISLAND_BYTES = 1 << 16, MAX_ISLANDS = 256, MAX_PLANNED = 1 << 15, TRAMPOLINE_ALIGNMENT = 16 };

/* Memory for code, close enough to a function for a short jump. */
struct island {
    uint8_t *start;
    size_t used_bytes;
};

/* Nothing outside this file is called with the lock held. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct island islands[MAX_ISLANDS];
static _Atomic int island_count;
static struct {
    uint8_t *site, *target;
} planned[MAX_PLANNED];
static _Atomic size_t planned_count;
static uintptr_t writable_start, writable_end;

static void seal(void)
{
    if (writable_end)
        mprotect((void *)writable_start, writable_end - writable_start, PROT_READ | PROT_EXEC);
    writable_start = writable_end = 0;
}

/* The pages stay executable, for the threads that are in them. They are sealed once others are wanted. */
static bool make_writable(const uint8_t *code, size_t size_bytes)
{
    uintptr_t page_mask = getauxval(AT_PAGESZ) - 1;
    uintptr_t start = (uintptr_t)code & ~page_mask, end = ((uintptr_t)code + size_bytes + page_mask) & ~page_mask;
    if (start >= writable_start && end <= writable_end)
        return true;
    seal();
    if (mprotect((void *)start, end - start, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    writable_start = start;
    writable_end = end;
    return true;
}

static bool is_in_reach(const uint8_t *island, const uint8_t *site)
{
    return (uintptr_t)(island > site ? island - site : site - island) < TRAMPOLINE_REACH_BYTES;
}

/* The kernel takes an address as a hint, and never maps over anything. */
static uint8_t *map_near(const uint8_t *site)
{
    for (intptr_t distance = ISLAND_BYTES; distance < TRAMPOLINE_REACH_BYTES; distance += ISLAND_BYTES) {
        for (int side = -1; side <= 1; side += 2) {
            void *hint = (void *)(((intptr_t)site & -ISLAND_BYTES) + side * distance);
            uint8_t *start = mmap(hint, ISLAND_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            if (start == MAP_FAILED || is_in_reach(start, site))
                return start == MAP_FAILED ? NULL : start;
            munmap(start, ISLAND_BYTES);
        }
    }
    return NULL;
}

static struct island *island_for(const uint8_t *site)
{
    int count = island_count;
    for (struct island *island = islands; island < islands + count; island++)
        if (island->used_bytes + 2 * TRAMPOLINE_MAX_BYTES <= ISLAND_BYTES && is_in_reach(island->start, site))
            return island;
    if (count == MAX_ISLANDS || !(islands[count].start = map_near(site)))
        return NULL;
    island_count = count + 1;
    return &islands[count];
}

bool detour_is_done(void *function)
{
    const uint8_t *target = trampoline_jump_target(trampoline_site(function));
    for (int island = 0, count = target ? island_count : 0; island < count; island++)
        if ((uintptr_t)target - (uintptr_t)islands[island].start < ISLAND_BYTES)
            return true;
    return false;
}

static size_t aligned(size_t size_bytes)
{
    return (size_bytes + TRAMPOLINE_ALIGNMENT - 1) & -(size_t)TRAMPOLINE_ALIGNMENT;
}

static void *plan(uint8_t *site, void *target)
{
    struct island *island = planned_count < MAX_PLANNED ? island_for(site) : NULL;
    uint8_t *relay = island ? island->start + island->used_bytes : NULL;
    if (!relay || !make_writable(relay, 2 * TRAMPOLINE_MAX_BYTES))
        return NULL;
    uint8_t *bridge = relay + aligned(trampoline_write_far_jump(relay, target));
    size_t bridge_bytes = trampoline_write_bridge(bridge, site);
    if (!bridge_bytes)
        return NULL;
    island->used_bytes += bridge - relay + aligned(bridge_bytes);
    __builtin___clear_cache((char *)relay, (char *)bridge + bridge_bytes);
    planned[planned_count].site = site;
    planned[planned_count].target = relay;
    planned_count++;
    return bridge;
}

void *detour_plan(void *function, void *target)
{
    pthread_mutex_lock(&lock);
    void *bridge = detour_is_done(function) ? NULL : plan(trampoline_site(function), target);
    pthread_mutex_unlock(&lock);
    return bridge;
}

bool detour_would_split(uintptr_t instruction)
{
    for (size_t jump = 0; jump < planned_count; jump++)
        if (instruction - (uintptr_t)planned[jump].site - 1 < TRAMPOLINE_JUMP_BYTES - 1)
            return true;
    return false;
}

size_t detour_planned_count(void)
{
    return planned_count;
}

int detour_commit(void)
{
    int error = 0;
    pthread_mutex_lock(&lock);
    /* Backwards, so that of two names for one function the first wins. */
    for (; planned_count && !error; planned_count--) {
        uint8_t *site = planned[planned_count - 1].site;
        if (make_writable(site, sizeof(uint64_t))) {
            trampoline_write_jump(site, planned[planned_count - 1].target);
            __builtin___clear_cache((char *)site, (char *)site + TRAMPOLINE_JUMP_BYTES);
        } else {
            error = errno;
        }
    }
    planned_count = 0;
    seal();
    pthread_mutex_unlock(&lock);
    return error;
}

void detour_cancel(void)
{
    pthread_mutex_lock(&lock);
    planned_count = 0;
    seal();
    pthread_mutex_unlock(&lock);
}
