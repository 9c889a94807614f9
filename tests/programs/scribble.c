/* scribble SEED: draws ten frames, and then, as a program with a wild pointer might, fills its rings with noise. */
#include "layout.h"
#include "common.h"

static void *mapping_of(size_t size_bytes)
{
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    for (uintptr_t start, end; fgets(line, sizeof line, maps);)
        if (strstr(line, "memfd:glprof") && sscanf(line, "%lx-%lx", &start, &end) == 2 && end - start == size_bytes)
            return (void *)start;
    exit(99);
}

/* Small numbers and times near the present get further than plain noise. */
static void fill(void *memory, size_t size_bytes, uint64_t now)
{
    for (uint64_t *word = memory; size_bytes >= 8; size_bytes -= 8) {
        uint64_t noise = (uint64_t)mrand48() << 32 ^ (uint32_t)mrand48();
        *word++ = (uint64_t[]){noise, noise % 10, now + noise % 1000000, noise >> noise % 64, -(noise % 3)}[lrand48() % 5];
    }
}

int main(int count, char **arguments)
{
    open_gl(COMPATIBILITY, 16, 16);
    for (int frame = 0; frame < 10; frame++)
        swap();
    usleep(200000);
    srand48(atoi(arguments[1]));
    struct ring *ring = mapping_of(RING_BYTES);
    struct process *process = mapping_of(PROCESS_BYTES);
    uint64_t now = ring->frames[9].end;
    enum { SOME = 2000 };
    fill(ring->calls + ring->call_queue.head, SOME * sizeof *ring->calls, now);
    fill(ring->events + ring->event_queue.head, SOME * sizeof *ring->events, now);
    fill(ring->frames + ring->frame_queue.head, SOME * sizeof *ring->frames, now);
    fill(process->notes + process->note_queue.head, SOME, now);
    ring->call_queue.head += SOME;
    ring->event_queue.head += SOME;
    ring->frame_queue.head += SOME;
    process->note_queue.head += SOME;
    usleep(200000);
    fill(ring, offsetof(struct ring, frames), now);
    fill(process, offsetof(struct process, notes), now);
    ring->call_queue.head = -1;
    usleep(200000);
    _exit(0);
}
