/* The memory that probe and agent share. glprof_agent/layout.py mirrors it.
 *
 * It is one anonymous file that the agent owns: an arena, then MAX_PROCESSES processes, then MAX_RINGS rings. Each
 * field has one writer. A queue is an array and two counters that only grow: the probe fills a slot and then raises
 * `head`; the agent reads up to `head` and then raises `tail`. A full queue drops and counts. Times are in ticks.
 */
#pragma once

#include "base.h"

enum {
    MAX_PROCESSES = 128,
    MAX_RINGS = 512,
    MAX_FUNCTIONS = 4096,
    CALL_SLOTS = 1 << 22,
    MARK_SLOTS = 1 << 18,
    FRAME_SLOTS = 1 << 16,
    NOTE_BYTES = 1 << 23,
    PAGE_ALIGNMENT = 1 << 16, /* The largest page size that aarch64 uses. */
};

enum gather {
    GATHER_CALLS = 1 << 0,
};

enum lost { LOST_CALLS, LOST_TOTALS, LOST_FRAMES, LOST_NOTES, LOST_KINDS };

struct queue {
    _Alignas(64) _Atomic uint64_t head;
    _Alignas(64) _Atomic uint64_t tail;
};

/* A function of SCOPE_RECORD is no call. It says whose the following calls are: `start` is then thread | zone << 32,
 * and the duration is the context. */
struct call_record {
    uint64_t start;
    uint64_t duration_and_function; /* duration << 16 | function */
};
enum { SCOPE_RECORD = 0xffff };

struct frame_record {
    uint64_t start, end;
    uint64_t swap_ticks;
    int64_t cpu_ns; /* These three are -1 where the frame began on another thread. */
    int32_t voluntary_switches, involuntary_switches;
    uint32_t surface, thread;
    uint64_t flags;
};

enum mark_kind {
    MARK_TOTAL = 1,    /* id: zone. values: count, total, min, max, end of the last call */
    MARK_OVERFLOW = 2, /* The same, for calls that found the queue full. */
};

/* Any fixed-size record that is rarer than a call. */
struct mark {
    uint16_t kind, function;
    uint32_t thread, context, id;
    uint64_t start;
    uint64_t values[5];
};

/* Written by one thread at a time. A thread that ends leaves it to the next. */
struct ring {
    _Alignas(PAGE_ALIGNMENT) struct queue call_queue;
    struct queue mark_queue, frame_queue;
    _Atomic uint64_t lost[LOST_KINDS];
    /* Totals still being added to. They are here so that the agent has them after a crash. */
    _Atomic uint32_t open_total_count;
    uint32_t open_total_epoch;
    _Alignas(64) struct mark open_totals[MAX_FUNCTIONS];
    struct frame_record frames[FRAME_SLOTS];
    struct mark marks[MARK_SLOTS];
    struct call_record calls[CALL_SLOTS];
};

struct process {
    _Alignas(PAGE_ALIGNMENT) struct queue note_queue;
    _Atomic uint64_t lost[LOST_KINDS];
    /* When the process began and ended the recording of that epoch. Each time is written before its epoch. */
    uint64_t began, ended;
    _Atomic uint32_t began_epoch, ended_epoch;
    _Alignas(64) uint8_t notes[NOTE_BYTES]; /* Each is a 32-bit length and a msgpack map. */
};

/* Written by the agent before it raises `epoch`. */
struct settings {
    uint32_t recording;
    uint32_t gather;
    int32_t frame_end_function; /* -1: the swap functions. */
};

struct arena {
    _Alignas(PAGE_ALIGNMENT) uint64_t layout_bytes; /* The size of the file, which tells another version apart. */
    uint64_t ticks_per_second;
    _Atomic uint64_t heartbeat;
    uint32_t use_counter;
    _Atomic uint32_t epoch;
    struct settings settings[2]; /* That of an epoch is at epoch % 2. */
    /* A probe claims a slot by changing its zero; the agent frees it once the process has ended. */
    _Atomic uint32_t process_pids[MAX_PROCESSES];
    _Atomic uint32_t ring_owners[MAX_RINGS]; /* The process's slot + 1. */
    _Atomic uint32_t processes_turned_away;
};

#define PROCESS_OFFSET(slot) (sizeof(struct arena) + (slot) * sizeof(struct process))
#define RING_OFFSET(slot) (PROCESS_OFFSET(MAX_PROCESSES) + (slot) * sizeof(struct ring))
#define LAYOUT_BYTES RING_OFFSET(MAX_RINGS)

_Static_assert(sizeof(struct call_record) == 16, "a call is two words");
_Static_assert(sizeof(struct frame_record) == 56, "layout.py must change too");
_Static_assert(sizeof(struct mark) == 64, "a mark is one cache line");
