#include "table.h"

#include <stdlib.h>

static uint32_t home(const struct table *table, uint64_t key)
{
    return (uint32_t)(key * 0x9e3779b97f4a7c15 >> 32) & (table->capacity - 1);
}

/* The key's entry, or the free one where it would go. */
static struct entry *find(const struct table *table, uint64_t key)
{
    uint32_t at = home(table, key);
    while (table->entries[at].key && table->entries[at].key != key)
        at = (at + 1) & (table->capacity - 1);
    return &table->entries[at];
}

void *table_get(const struct table *table, uint64_t key)
{
    return table->count ? find(table, key)->value : NULL;
}

bool table_put(struct table *table, uint64_t key, void *value)
{
    if (2 * table->count >= table->capacity) {
        struct table larger = {.capacity = table->capacity ? 2 * table->capacity : 64, .count = table->count};
        if (!(larger.entries = calloc(larger.capacity, sizeof *larger.entries)))
            return false;
        for (uint32_t at = 0; at < table->capacity; at++)
            if (table->entries[at].key)
                *find(&larger, table->entries[at].key) = table->entries[at];
        free(table->entries);
        *table = larger;
    }
    struct entry *entry = find(table, key);
    table->count += !entry->key;
    *entry = (struct entry){key, value};
    return true;
}

void *table_remove(struct table *table, uint64_t key)
{
    void *value = table_get(table, key);
    if (!value)
        return NULL;
    uint32_t mask = table->capacity - 1, hole = (uint32_t)(find(table, key) - table->entries);
    /* Whatever was pushed past the hole moves into it, so that a search never stops early. */
    for (uint32_t at = (hole + 1) & mask; table->entries[at].key; at = (at + 1) & mask) {
        if (((at - home(table, table->entries[at].key)) & mask) >= ((at - hole) & mask)) {
            table->entries[hole] = table->entries[at];
            hole = at;
        }
    }
    table->entries[hole] = (struct entry){0};
    table->count--;
    return value;
}

void table_clear(struct table *table)
{
    free(table->entries);
    *table = (struct table){0};
}

void table_remove_group(struct table *table, uint32_t share_group, void (*dispose)(void *value))
{
    for (uint32_t at = 0; at < table->capacity; at++)
        while (table->entries[at].key && table->entries[at].key >> 32 == share_group)
            dispose(table_remove(table, table->entries[at].key));
}
