/* A hash table from a key that is not 0 to a value that is not null. The caller does any locking. */
#pragma once

#include "base.h"

struct entry {
    uint64_t key;
    void *value;
};

struct table {
    struct entry *entries;
    uint32_t capacity, count;
};

void *table_get(const struct table *table, uint64_t key);
/* False if memory has run out. */
bool table_put(struct table *table, uint64_t key, void *value);
/* Returns the value that it had. Entries after it may move back by one place or more. */
void *table_remove(struct table *table, uint64_t key);
void table_clear(struct table *table);

/* For tables of GL objects, whose names count within a share group. */
static inline uint64_t object_key(uint32_t share_group, uint32_t name)
{
    return (uint64_t)share_group << 32 | name;
}

/* Removes every object of a share group, and hands each to `dispose`. */
void table_remove_group(struct table *table, uint32_t share_group, void (*dispose)(void *value));
