#include "shm/queue.h"

#include <string.h>

int queue_reserve(struct queue_writer *writer, uint64_t end)
{
    if (!writer->shared)
        return writer->pool ? writer->pool->shortage : LOSS_REASON_ADDRESS_SPACE;
    for (; writer->claimed < end; writer->claimed += BLOCK_BYTES) {
        if (writer->claimed + BLOCK_BYTES - ACQUIRE(writer->shared->tail) > QUEUE_BYTES)
            return LOSS_REASON_AGENT_BEHIND;
        int block = pool_claim(writer->pool, writer->is_bulk);
        if (block < 0)
            return writer->pool->shortage;
        writer->shared->blocks[writer->claimed / BLOCK_BYTES % QUEUE_BLOCKS] = (uint16_t)block;
    }
    return 0;
}

void queue_put(struct queue_writer *writer, uint64_t position, const void *bytes, size_t size_bytes)
{
    for (size_t done = 0, piece; done < size_bytes; done += piece) {
        size_t room = BLOCK_BYTES - (position + done) % BLOCK_BYTES;
        piece = size_bytes - done < room ? size_bytes - done : room;
        memcpy(queue_at(writer, position + done), (const char *)bytes + done, piece);
    }
}

int queue_append(struct queue_writer *writer, const void *bytes, size_t size_bytes)
{
    int refusal = queue_reserve(writer, writer->head + size_bytes);
    if (!refusal) {
        queue_put(writer, writer->head, bytes, size_bytes);
        queue_publish(writer, writer->head + size_bytes);
    }
    return refusal;
}
