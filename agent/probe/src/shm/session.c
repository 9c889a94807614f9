#include "shm/session.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"

enum { HEARTBEAT_PATIENCE_S = 1, FRAME_END_PATIENCE_S = 2 };

static const struct settings idle = {.frame_end_function = -1};

struct session session = {.generation = 1, .settings = {.frame_end_function = -1}};
pthread_mutex_t session_lock = PTHREAD_MUTEX_INITIALIZER;

/* The agent's descriptor under /proc, and the name of the file that it must lead to. */
static char agent_path[64], file_name[64];
static atomic_bool tried_to_open;
static _Atomic uint64_t next_liveness_check;

static void set_address(const char *address)
{
    if (!address || sscanf(address, "%63s %63s", agent_path, file_name) != 2)
        agent_path[0] = 0;
}

/* Read at load as well as at first use, because a program may clear its environment in between. */
__attribute__((constructor)) static void read_environment(void)
{
    if (!agent_path[0])
        KEEPING_ERRNO(set_address(getenv("GLPROF_AGENT")));
}

/* The name is checked, since the agent's pid may have passed to another process. */
static bool agent_lives(void)
{
    char target[128] = "";
    return agent_path[0] && readlink(agent_path, target, sizeof target - 1) > 0 && strstr(target, file_name);
}

/* Keeps no descriptor: the program may close them all. */
static void *map_shared(size_t offset, size_t size_bytes)
{
    int file = agent_lives() ? open(agent_path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0)
        return NULL;
    void *memory = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)offset);
    close(file);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size_bytes, MADV_DONTDUMP);
    return memory;
}

static int claim(_Atomic uint32_t *slots, int count, uint32_t owner)
{
    for (int slot = 0; slot < count; slot++) {
        uint32_t free_slot = 0;
        if (atomic_compare_exchange_strong(&slots[slot], &free_slot, owner))
            return slot;
    }
    return -1;
}

void session_changed(void)
{
    session.generation++;
    RUN_HOOK(session_changed);
}

/* A recording that brings its own frame end waits a while for that function, so that its first frame is whole. */
static bool awaits_frame_end(const struct settings *settings, uint32_t epoch, uint64_t now, bool is_boundary)
{
    static uint32_t awaited_epoch;
    static uint64_t since;
    if (!settings->recording || settings->frame_end_function < 0 || !session.arena)
        return false;
    if (awaited_epoch == epoch && session.settings.frame_end_function == settings->frame_end_function)
        return !is_boundary && now - since < FRAME_END_PATIENCE_S * clock_ticks_per_second;
    awaited_epoch = epoch;
    since = now;
    session.settings.frame_end_function = settings->frame_end_function;
    session_changed();
    return true;
}

static void apply_settings(struct arena *arena, uint64_t now, bool is_boundary)
{
    struct process *process = session.process;
    uint32_t epoch;
    struct settings settings;
    do {
        epoch = ACQUIRE(arena->epoch);
        settings = arena->settings[epoch % 2];
        atomic_thread_fence(memory_order_acquire);
    } while (epoch != LOAD(arena->epoch));
    if (epoch == session.epoch || awaits_frame_end(&settings, epoch, now, is_boundary))
        return;

    if (session.settings.recording) {
        process->ended = now;
        RELEASE(process->ended_epoch, session.epoch);
    }
    session.is_paused_at_start = settings.recording && settings.paused;
    if (settings.recording) {
        process->began_paused = session_is_paused();
        process->began = now;
        RELEASE(process->began_epoch, epoch);
    }
    session.epoch = epoch;
    session.settings = settings;
    session_changed();
}

static void unbind(void)
{
    session.arena = NULL;
    session.process = NULL;
    session.epoch = 0;
    session.settings = idle;
    session.is_paused_at_start = false;
    RUN_HOOK(session_left);
    session_changed();
}

/* The child has the parent's mappings, and must never write to them. It joins by itself if it ever uses GL. */
static void after_fork_in_child(void)
{
    session_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    RUN_HOOK(forked);
    unbind();
    tried_to_open = false;
}

static int bind_to_agent(void)
{
    struct arena *arena = map_shared(0, ARENA_BYTES);
    if (!arena)
        return ENOENT;
    /* Of another layout, only the preamble may be touched. */
    if (arena->preamble.layout_id != LAYOUT_ID) {
        arena->preamble.refused_probes++;
        munmap(arena, ARENA_BYTES);
        return EPROTO;
    }
    int slot = claim(arena->process_pids, MAX_PROCESSES, (uint32_t)getpid());
    struct process *process = slot < 0 ? NULL : map_shared(ARENA_BYTES + (size_t)slot * PROCESS_BYTES, PROCESS_BYTES);
    if (!process) {
        arena->processes_turned_away++;
        munmap(arena, ARENA_BYTES);
        return ENOENT;
    }
    if (session.binding++ == 0)
        pthread_atfork(NULL, NULL, after_fork_in_child);
    clock_uses_counter = arena->use_counter;
    clock_ticks_per_second = arena->ticks_per_second;
    session.process_slot = (uint32_t)slot;
    session.process = process;
    uint64_t now = clock_ticks();
    RUN_HOOK(session_joined, now);
    apply_settings(arena, now, true);
    session.arena = arena;
    session_changed();
    return 0;
}

bool session_open(void)
{
    if (!ACQUIRE(tried_to_open)) {
        pthread_mutex_lock(&session_lock);
        if (!tried_to_open) {
            read_environment();
            bind_to_agent();
            tried_to_open = true;
        }
        pthread_mutex_unlock(&session_lock);
    }
    return session.binding != 0;
}

int session_bind(const char *address)
{
    int status = EBUSY;
    pthread_mutex_lock(&session_lock);
    if (!session.arena || !agent_lives()) {
        unbind();
        set_address(address);
        status = bind_to_agent();
        tried_to_open = true;
    }
    pthread_mutex_unlock(&session_lock);
    return status;
}

void session_poll(uint64_t now, bool is_boundary)
{
    struct arena *arena = ACQUIRE(session.arena);
    if (!arena)
        return;
    uint64_t patience = HEARTBEAT_PATIENCE_S * clock_ticks_per_second;
    bool overdue = now > LOAD(arena->heartbeat) + patience && now > LOAD(next_liveness_check);
    if (!overdue && LOAD(arena->epoch) == LOAD(session.epoch))
        return;

    pthread_mutex_lock(&session_lock);
    if (arena == session.arena) {
        next_liveness_check = overdue ? now + patience : 0;
        /* An agent that is only stopped, as by Ctrl-Z, will want what happened meanwhile. */
        if (overdue && !agent_lives())
            unbind();
        else
            apply_settings(arena, now, is_boundary);
    }
    pthread_mutex_unlock(&session_lock);
}

struct ring *session_claim_ring(void)
{
    struct arena *arena = session.arena;
    int slot = arena ? claim(arena->ring_owners, MAX_RINGS, session.process_slot + 1) : -1;
    return slot < 0 ? NULL : map_shared(RINGS_OFFSET + (size_t)slot * RING_BYTES, RING_BYTES);
}

bool session_set_paused(bool is_paused)
{
    pthread_mutex_lock(&session_lock);
    bool matters = session.settings.recording && is_paused != session_is_paused();
    session.is_paused_by_program = is_paused;
    session.is_paused_at_start = false;
    if (matters)
        session_changed();
    pthread_mutex_unlock(&session_lock);
    return matters;
}
