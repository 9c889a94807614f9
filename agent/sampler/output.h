/* What a sampler has found, until the agent takes it. glprof_agent/sampling/native.py reads these structures.
 *
 * A stack is a node of a tree whose root is node 0. A node has a location, which is an address in a module. Each is
 * written once, and numbered from 1 in that order. */
#pragma once

#include <pthread.h>

#include "base/hashmap.h"

enum stream { STREAM_SAMPLES, STREAM_NODES, STREAM_LOCATIONS, STREAM_TEXTS, STREAMS };

/* As the protocol's ThreadState. */
enum state { RUNNING, WAITS_FOR_LOCK, WAITS_FOR_TIMER, WAITS_FOR_FILE, WAITS_FOR_INPUT, WAITS_FOR_DEVICE, WAITS_OTHERWISE };

struct sample {
    int64_t time_ns, weight_ns;
    uint32_t thread, node, state, truncated;
};

/* A text is this head and then its parts, each after a 32-bit length. */
enum text_kind {
    TEXT_MODULE, /* path, build id */
    TEXT_CODE,   /* A Python code object, which counts as a module: file, name, line table. `number` is its first line. */
    TEXT_THREAD, /* name. `number` is its id. */
};

struct part {
    const void *bytes;
    uint32_t size_bytes;
};

struct output {
    pthread_mutex_t lock;
    struct buffer {
        char *bytes;
        size_t size_bytes, capacity_bytes;
    } buffers[STREAMS];
    struct hashmap nodes, locations;
    uint32_t module_count;
    _Atomic uint64_t lost;
    atomic_bool is_full; /* No more nodes are made. */
};

/* These return an id, or 0 where there is no room. Module 0 is code that lies in no file. */
uint32_t output_location(struct output *output, uint32_t module, uint64_t address);
uint32_t output_node(struct output *output, uint32_t parent, uint32_t location);
uint32_t output_module(struct output *output, enum text_kind kind, uint32_t number, const struct part *parts, int count);

void output_thread(struct output *output, uint32_t thread, const char *name);
void output_sample(struct output *output, const struct sample *sample);

/* The caller frees what it returns. */
void *output_take(struct output *output, enum stream stream, size_t *size_bytes);
void output_free(struct output *output);
