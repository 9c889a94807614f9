#include "perf.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { LEAST_RING_BYTES = 64 << 10 };

int perf_open(struct perf_ring *ring, pid_t thread, const struct perf_settings *settings, size_t size_bytes)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = (uint64_t)settings->period_ns,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = PERF_REGISTER_MASK,
        .sample_stack_user = STACK_COPY_BYTES,
        .exclude_kernel = !settings->includes_kernel,
        .exclude_hv = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .wakeup_events = settings->wakes_at_once,
    };
    int file = (int)syscall(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (file < 0)
        return errno;
    void *page = MAP_FAILED;
    for (; page == MAP_FAILED && size_bytes >= LEAST_RING_BYTES; size_bytes /= 2)
        page = mmap(NULL, (size_t)getpagesize() + size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    /* The mapping keeps the event alive, and descriptors are scarce. */
    if (page == MAP_FAILED || !settings->wakes_at_once) {
        close(file);
        file = -1;
    }
    *ring = (struct perf_ring){page == MAP_FAILED ? NULL : page, file};
    return ring->page ? 0 : ENOMEM;
}

void perf_close(struct perf_ring *ring)
{
    if (!ring->page)
        return;
    munmap(ring->page, ring->page->data_offset + ring->page->data_size);
    if (ring->file >= 0)
        close(ring->file);
    ring->page = NULL;
}

/* After the header come the time, the kind of registers, those, the stack's room, the stack, and its size. */
static bool parse(const uint64_t *words, struct snapshot *snapshot)
{
    const uint64_t *stack = words + 3 + PERF_REGISTER_COUNT;
    if (words[2] == PERF_SAMPLE_REGS_ABI_NONE || !stack[0])
        return false;
    *snapshot = (struct snapshot){words[3 + PERF_PC], words[3 + PERF_SP], .has_registers = true,
                                  .stack = (const uint8_t *)(stack + 1), .stack_bytes = stack[1 + stack[0] / 8]};
    memcpy(snapshot->registers, words + 3, PERF_REGISTER_COUNT * sizeof *words);
    return true;
}

uint64_t perf_read(struct perf_ring *ring, void (*take)(void *data, int64_t time_ns, struct snapshot *snapshot), void *data)
{
    static _Thread_local uint64_t unwrapped[1 << 13];
    struct perf_event_mmap_page *page = ring->page;
    if (!page)
        return 0;
    const char *bytes = (const char *)page + page->data_offset;
    uint64_t lost = 0, head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t tail = page->data_tail; tail < head; __atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE)) {
        size_t offset = tail % page->data_size, before_wrap = page->data_size - offset;
        const struct perf_event_header *header = (const void *)(bytes + offset);
        const uint64_t *words = (const void *)header;
        if (header->size > before_wrap) {
            memcpy(mempcpy(unwrapped, header, before_wrap), bytes, header->size - before_wrap);
            words = unwrapped;
        }
        struct snapshot snapshot;
        if (header->type == PERF_RECORD_LOST)
            lost += words[2];
        else if (header->type == PERF_RECORD_SAMPLE && parse(words, &snapshot))
            take(data, (int64_t)words[1], &snapshot);
        tail += header->size;
    }
    return lost;
}
