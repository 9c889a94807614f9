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
    struct process *process = ((struct arena *)mapping_of(ARENA_BYTES))->processes;
    char *pool = mapping_of(SEGMENT_BYTES);
    struct ring *ring = (struct ring *)(pool + BLOCK_BYTES); /* The notes have the first block. */
    uint64_t now = ((struct frame_record *)(pool + ring->frame_queue.blocks[0] * BLOCK_BYTES))[9].end;
    struct queue *queues[] = {&ring->call_queue, &ring->event_queue, &ring->frame_queue, &process->note_queue};
    size_t record_bytes[] = {8, sizeof(struct event), sizeof(struct frame_record), 1};
    for (int index = 0; index < 4; index++) {
        struct queue *queue = queues[index];
        size_t size_bytes = (BLOCK_BYTES - queue->head) / record_bytes[index] * record_bytes[index];
        fill(pool + queue->blocks[0] * BLOCK_BYTES + queue->head / 8 * 8, size_bytes, now);
        queue->head += size_bytes;
    }
    usleep(200000);
    fill(ring, sizeof *ring, now);
    fill(process, sizeof *process, now);
    ring->call_queue.head = -1;
    usleep(200000);
    _exit(0);
}
