#include "output.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_NODES = 1 << 21, MAX_MODULES = 1 << 16, MAX_UNTAKEN_BYTES = 64 << 20 };

/* All of the parts, or none. */
static bool append(struct output *output, enum stream stream, const struct part *parts, int count)
{
    struct buffer *buffer = &output->buffers[stream];
    pthread_mutex_lock(&output->lock);
    size_t needed_bytes = buffer->size_bytes;
    for (int index = 0; index < count; index++)
        needed_bytes += parts[index].size_bytes;
    char *larger = needed_bytes > buffer->capacity_bytes && needed_bytes <= MAX_UNTAKEN_BYTES ? realloc(buffer->bytes, 2 * needed_bytes) : NULL;
    if (larger) {
        buffer->bytes = larger;
        buffer->capacity_bytes = 2 * needed_bytes;
    }
    bool fits = needed_bytes <= buffer->capacity_bytes;
    for (int index = 0; fits && index < count; buffer->size_bytes += parts[index++].size_bytes)
        memcpy(buffer->bytes + buffer->size_bytes, parts[index].bytes, parts[index].size_bytes);
    pthread_mutex_unlock(&output->lock);
    return fits;
}

static uint32_t intern(struct output *output, struct hashmap *map, enum stream stream, uint64_t key, struct part record)
{
    uintptr_t id = (uintptr_t)hashmap_get(map, key);
    if (id)
        return (uint32_t)id;
    if (!output->is_full && map->count < MAX_NODES && hashmap_put(map, key, (void *)(uintptr_t)(map->count + 1))) {
        if (append(output, stream, &record, 1))
            return map->count;
        hashmap_remove(map, key);
    }
    output->is_full = true;
    return 0;
}

uint32_t output_location(struct output *output, uint32_t module, uint64_t address)
{
    address &= (1ull << 47) - 1;
    const uint64_t record[] = {module, address};
    uint64_t key = 1ull << 63 | (uint64_t)module << 47 | address;
    return intern(output, &output->locations, STREAM_LOCATIONS, key, (struct part){record, sizeof record});
}

uint32_t output_node(struct output *output, uint32_t parent, uint32_t location)
{
    const uint32_t record[] = {parent, location};
    uint64_t key = (uint64_t)parent << 32 | location;
    return location ? intern(output, &output->nodes, STREAM_NODES, key, (struct part){record, sizeof record}) : 0;
}

static bool append_text(struct output *output, enum text_kind kind, uint32_t number, const struct part *parts, int count)
{
    const uint32_t head[] = {kind, number, (uint32_t)count};
    struct part all[1 + 2 * count];
    all[0] = (struct part){head, sizeof head};
    for (int index = 0; index < count; index++) {
        all[1 + 2 * index] = (struct part){&parts[index].size_bytes, sizeof parts->size_bytes};
        all[2 + 2 * index] = parts[index];
    }
    return append(output, STREAM_TEXTS, all, 1 + 2 * count);
}

uint32_t output_module(struct output *output, enum text_kind kind, uint32_t number, const struct part *parts, int count)
{
    if (output->module_count + 1 < MAX_MODULES && append_text(output, kind, number, parts, count))
        return ++output->module_count;
    output->is_full = true;
    return 0;
}

void output_thread(struct output *output, uint32_t thread, const char *name)
{
    append_text(output, TEXT_THREAD, thread, &(struct part){name, (uint32_t)strlen(name)}, 1);
}

void output_sample(struct output *output, const struct sample *sample)
{
    if (!append(output, STREAM_SAMPLES, &(struct part){sample, sizeof *sample}, 1))
        output->lost++;
}

void *output_take(struct output *output, enum stream stream, size_t *size_bytes)
{
    pthread_mutex_lock(&output->lock);
    struct buffer taken = output->buffers[stream];
    output->buffers[stream] = (struct buffer){0};
    pthread_mutex_unlock(&output->lock);
    *size_bytes = taken.size_bytes;
    return taken.bytes;
}

void output_free(struct output *output)
{
    for (int stream = 0; stream < STREAMS; stream++)
        free(output->buffers[stream].bytes);
    hashmap_clear(&output->nodes);
    hashmap_clear(&output->locations);
}
