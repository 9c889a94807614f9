#include "zones.h"

#include <string.h>

#include "frame.h"
#include "note.h"
#include "table.h"

enum { MAX_NAME_BYTES = 1024, MAX_ZONES = 1 << 16 };

/* The values of an open zone's mark. The agent reads the first three. */
enum { END, UNBALANCED, INJECTED_NS, KIND, NAME_HASH, BOUNDARY, INJECTED_BEFORE };

/* Under the session's lock: the id of each path, by a hash of its parent, kind and name. */
static struct table paths;
static uint32_t paths_binding;

static uint64_t hash_text(const char *text, size_t length, uint64_t hash)
{
    for (size_t at = 0; at < length; at++)
        hash = (hash ^ (uint8_t)text[at]) * 0x100000001b3;
    return hash;
}

static uint32_t intern(struct thread *thread, enum zone_kind kind, const char *name, size_t length, uint64_t name_hash)
{
    uint64_t key = (name_hash ^ thread->zone * 0x9e3779b97f4a7c15) | 1ull << 63;
    struct entry *cached = &thread->zone_cache[key % COUNT_OF(thread->zone_cache)];
    if (cached->key == key)
        return (uint32_t)(uintptr_t)cached->value;

    pthread_mutex_lock(&session_lock);
    if (paths_binding != session.binding)
        table_clear(&paths);
    paths_binding = session.binding;
    uintptr_t id = (uintptr_t)table_get(&paths, key);
    if (!id && paths.count < MAX_ZONES && table_put(&paths, key, (void *)(uintptr_t)(paths.count + 1))) {
        struct note note = note_begin("zone", id = paths.count);
        note_integer(&note, "parent", thread->zone);
        note_text(&note, "name", name, (ptrdiff_t)length);
        note_text(&note, "kind", kind == ZONE_OWN ? "zone" : kind == ZONE_GROUP ? "group" : "marker", -1);
        note_end(&note);
    }
    pthread_mutex_unlock(&session_lock);
    if (id)
        *cached = (struct entry){key, (void *)id};
    else
        NOTE_CAVEAT_ONCE("The program named more than %d zones. The time of the rest counts for their parents.", MAX_ZONES);
    return (uint32_t)id;
}

static uint32_t depth_of(const struct thread *thread)
{
    return LOAD(thread->ring->open_zone_count);
}

static void set_zone(struct thread *thread, uint32_t depth)
{
    thread_leave_scope(thread);
    thread->zone = 0;
    for (uint32_t at = depth; at > 0 && !thread->zone; at--)
        thread->zone = thread->ring->open_zones[at - 1].zone;
    RELEASE(thread->ring->open_zone_count, depth);
}

/* Closes the zones from that depth up. All but the lowest were left open by mistake. */
static void close_from(struct thread *thread, uint32_t depth, uint64_t now, bool is_unbalanced)
{
    uint32_t top = depth_of(thread);
    set_zone(thread, depth);
    while (top-- > depth) {
        struct mark *zone = &thread->ring->open_zones[top];
        zone->values[END] = (int64_t)now;
        zone->values[UNBALANCED] = is_unbalanced || top > depth;
        zone->values[INJECTED_NS] = clock_ticks_to_ns(thread->injected_ticks - (uint64_t)zone->values[INJECTED_BEFORE]);
        if (zone->zone && (zone->kind || !session_is_paused())) {
            zone->kind = MARK_ZONE;
            thread_emit(thread, zone);
        }
    }
}

void zone_begin(struct thread *thread, enum zone_kind kind, const char *name, int32_t length, uint64_t now)
{
    if (!thread->ring)
        return;
    name = name ? name : "";
    size_t size_bytes = strnlen(name, length < 0 || length > MAX_NAME_BYTES ? MAX_NAME_BYTES : (size_t)length);
    uint64_t name_hash = hash_text(name, size_bytes, 0xcbf29ce484222325 + kind);
    int64_t boundary = LOAD(frame_boundaries.count);
    /* A zone that an earlier frame began, and that now begins again, was never ended. */
    const struct mark *open = thread->ring->open_zones;
    for (uint32_t at = 0; at < depth_of(thread) && open[at].values[BOUNDARY] != boundary; at++)
        if (open[at].values[NAME_HASH] == (int64_t)name_hash)
            close_from(thread, at, now, true);

    uint32_t depth = depth_of(thread);
    if (depth == MAX_ZONE_DEPTH) {
        thread->zones_too_deep++;
        NOTE_CAVEAT_ONCE("Zones nest more than %d deep. The time of deeper ones counts for their parents.", MAX_ZONE_DEPTH);
        return;
    }
    thread->zones_too_deep = 0;
    thread->ring->open_zones[depth] = (struct mark){
        .kind = session_is_paused() ? 0 : MARK_ZONE,
        .thread = thread->id,
        .context = thread_context_id(thread),
        .zone = intern(thread, kind, name, size_bytes, name_hash),
        .start = now,
        .values = {[KIND] = kind, [NAME_HASH] = (int64_t)name_hash, [BOUNDARY] = boundary,
                   [INJECTED_BEFORE] = (int64_t)thread->injected_ticks},
    };
    if (!thread->ring->open_zones[depth].zone)
        thread->ring->open_zones[depth].kind = 0;
    set_zone(thread, depth + 1);
}

void zone_end(struct thread *thread, enum zone_kind kind, uint64_t now)
{
    if (!thread->ring)
        return;
    if (thread->zones_too_deep) {
        thread->zones_too_deep--;
        return;
    }
    for (uint32_t at = depth_of(thread); at-- > 0;)
        if (thread->ring->open_zones[at].values[KIND] == kind)
            return close_from(thread, at, now, false);
    if (thread->gather)
        NOTE_CAVEAT_ONCE("The program ended a zone or debug group that was not open. That was ignored.");
}

void zone_mark(struct thread *thread, const char *name, int32_t length, uint64_t now)
{
    if (thread->gather) {
        zone_begin(thread, ZONE_MARKER, name, length, now);
        zone_end(thread, ZONE_MARKER, now);
    }
}

void zones_close_all(struct thread *thread)
{
    thread->zones_too_deep = 0;
    if (thread->ring)
        close_from(thread, 0, clock_ticks(), true);
}
