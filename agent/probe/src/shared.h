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
    MAX_ZONE_DEPTH = 256,
    NOTE_BYTES = 1 << 23,
    PAGE_ALIGNMENT = 1 << 16, /* The largest page size that aarch64 uses. */
};

enum gather {
    GATHER_CALLS = 1 << 0,
    GATHER_TOTALS = 1 << 1,
    GATHER_GPU = 1 << 2,
    GATHER_DRAWS = 1 << 3,
    GATHER_PIXELS = 1 << 4,
    GATHER_MEMORY = 1 << 5,
    GATHER_STACKS = 1 << 6,
    GATHER_SCHED = 1 << 7,
    GATHER_THUMBNAILS = 1 << 8,
    GATHER_EXPERIMENT = 1 << 16,

    GATHER_EVERY_CALL = GATHER_CALLS | GATHER_TOTALS | GATHER_STACKS,
    GATHER_TIMED = GATHER_GPU | GATHER_DRAWS | GATHER_PIXELS | GATHER_EXPERIMENT,
    GATHER_HOOKED = GATHER_EVERY_CALL | GATHER_TIMED | GATHER_MEMORY | GATHER_THUMBNAILS,
};

enum lost { LOST_CALLS, LOST_TOTALS, LOST_FRAMES, LOST_NOTES, LOST_GPU_TIMINGS, LOST_MARKS, LOST_KINDS };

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
    uint64_t swap_ticks, injected_ticks;
    int64_t cpu_ns, queued_ns; /* These four are -1 where the frame began on another thread. */
    int32_t voluntary_switches, involuntary_switches;
    uint32_t surface, thread;
    uint64_t flags; /* Under an experiment: its block << 16 | its serial's low byte << 8 | these. */
};
enum { FRAME_EXPERIMENT = 1, FRAME_WARM_UP = 4 };

/* Each with its `values`, of which any but a time may be NOT_MEASURED. */
enum mark_kind {
    MARK_TOTAL = 1, /* end of the last call, count, total, min, max */
    MARK_OVERFLOW,  /* The same, for calls that found the queue full. */
    MARK_DETAIL,    /* vertices, instances, object, width, height, depth, bytes */
    MARK_COUNTERS,  /* program switches, vertices, uploaded bytes, texture bytes, buffer bytes */
    MARK_TEXTURE,   /* share group, object, width, height, depth, format, bytes */
    MARK_ZONE,      /* end, unbalanced, nanoseconds of the probe's own work */
    MARK_PASS,      /* end, GPU start, GPU nanoseconds, framebuffer */
    MARK_DRAW,      /* end, GPU start, GPU nanoseconds, program, vertices, samples, primitives, invocations (2) */
    MARK_PAUSE,     /* paused */
};
enum { NOT_MEASURED = -1 };

/* Any fixed-size record that is rarer than a call. */
struct mark {
    uint16_t kind, function;
    uint32_t thread, context, zone;
    uint64_t start;
    int64_t values[9];
};

/* Written by one thread at a time. A thread that ends leaves it to the next. */
struct ring {
    _Alignas(PAGE_ALIGNMENT) struct queue call_queue;
    struct queue mark_queue, frame_queue;
    _Atomic uint64_t lost[LOST_KINDS];
    /* Sums still being added to, and zones still open. They are here so that the agent has them after a crash. */
    _Atomic uint32_t open_total_count, open_zone_count;
    _Alignas(64) struct mark open_totals[MAX_FUNCTIONS];
    struct mark open_zones[MAX_ZONE_DEPTH];
    struct mark open_counters;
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
    _Atomic uint32_t began_paused;
    _Atomic uint32_t awaited; /* GPU timings asked for and not yet read. */
    _Alignas(64) uint8_t notes[NOTE_BYTES]; /* Each is a 32-bit length and a msgpack map. */
};

/* Written by the agent before it raises `epoch`. */
struct settings {
    uint32_t recording;
    uint32_t gather;
    int32_t frame_end_function; /* -1: the swap functions. */
    uint32_t paused;
};

enum { SCHEDULE_BLOCKS = 4096, MAX_TWINS = 4 };
enum { OVERRIDE_SKIP = 1, OVERRIDE_DISCARD = 2, OVERRIDE_SCISSOR = 4, OVERRIDE_SHADER = 8 };

/* What is done to the draws of one program, or with an id of 0 to all, for a block of frames. */
struct trial {
    uint32_t program_id;
    uint16_t overrides, twin;
};

struct twin_order {
    char outputs[4096];
    char source[1 << 20];
};

/* Written by the agent while `serial` is 0, except the last two. */
struct experiment {
    _Atomic uint32_t serial;
    uint32_t process_slot, gather, block_frames;
    struct trial schedule[SCHEDULE_BLOCKS];
    struct twin_order twins[MAX_TWINS];
    _Atomic uint32_t spared_draws, cannot_discard;
};

struct arena {
    _Alignas(PAGE_ALIGNMENT) uint64_t layout_bytes; /* The size of the file, which tells another version apart. */
    uint64_t ticks_per_second;
    _Atomic uint64_t heartbeat;
    uint32_t use_counter;
    _Atomic uint32_t gpu_flush;
    _Atomic uint32_t epoch;
    struct settings settings[2]; /* That of an epoch is at epoch % 2. */
    /* A probe claims a slot by changing its zero; the agent frees it once the process has ended. */
    _Atomic uint32_t process_pids[MAX_PROCESSES];
    _Atomic uint32_t ring_owners[MAX_RINGS]; /* The process's slot + 1. */
    _Atomic uint32_t processes_turned_away;
    struct experiment experiment;
};

#define PROCESS_OFFSET(slot) (sizeof(struct arena) + (slot) * sizeof(struct process))
#define RING_OFFSET(slot) (PROCESS_OFFSET(MAX_PROCESSES) + (slot) * sizeof(struct ring))
#define LAYOUT_BYTES RING_OFFSET(MAX_RINGS)

_Static_assert(sizeof(struct call_record) == 16, "a call is two words");
_Static_assert(sizeof(struct frame_record) == 72, "layout.py must change too");
_Static_assert(sizeof(struct mark) == 96, "layout.py must change too");
