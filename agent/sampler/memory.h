/* Reads the program's memory. */
#pragma once

#include "base/base.h"

enum { CACHED_PAGES = 16, CACHED_PAGE_BYTES = 4096 };

struct memory {
    int file;
    uint64_t addresses[CACHED_PAGES];
    uint8_t pages[CACHED_PAGES][CACHED_PAGE_BYTES];
};

/* Sees each page as it was when first read since `memory_forget`. */
bool memory_read(struct memory *memory, uint64_t address, void *into, size_t size_bytes);
void memory_forget(struct memory *memory);

/* 0 where it cannot be read. */
uint64_t memory_number(struct memory *memory, uint64_t address, size_t size_bytes);
