#include "memory.h"

#include <string.h>
#include <unistd.h>

bool memory_read(struct memory *memory, uint64_t address, void *into, size_t size_bytes)
{
    while (size_bytes) {
        uint64_t offset = address % CACHED_PAGE_BYTES, page = address - offset;
        size_t slot = page / CACHED_PAGE_BYTES % CACHED_PAGES;
        if (!page || memory->addresses[slot] != page) {
            memory->addresses[slot] = 0;
            if (!page || pread(memory->file, memory->pages[slot], CACHED_PAGE_BYTES, (off_t)page) != CACHED_PAGE_BYTES)
                return false;
            memory->addresses[slot] = page;
        }
        size_t part_bytes = size_bytes < CACHED_PAGE_BYTES - offset ? size_bytes : CACHED_PAGE_BYTES - offset;
        into = mempcpy(into, memory->pages[slot] + offset, part_bytes);
        address += part_bytes;
        size_bytes -= part_bytes;
    }
    return true;
}

void memory_forget(struct memory *memory)
{
    memset(memory->addresses, 0, sizeof memory->addresses);
}

uint64_t memory_number(struct memory *memory, uint64_t address, size_t size_bytes)
{
    uint64_t number = 0;
    return memory_read(memory, address, &number, size_bytes) ? number : 0;
}
