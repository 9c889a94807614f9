#include "collectors/zones.h"

#include <string.h>

#include "base/hashmap.h"
#include "core/event.h"
#include "core/frame.h"
#include "shm/note.h"

enum { MAX_NAME_BYTES = 1024, MAX_ZONES = 1 << 16 };

static THREAD_STATE struct entry path_cache[256];
static THREAD_STATE uint32_t zones_too_deep;

/* Under the session's lock: the id of each path, by a hash of its parent, kind and name. */
static struct hashmap paths;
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
    struct entry *cached = &(*IN_THREAD(thread, path_cache))[key % COUNT_OF(path_cache)];
    if (cached->key == key)
        return (uint32_t)(uintptr_t)cached->value;

    pthread_mutex_lock(&session_lock);
    if (paths_binding != session.binding)
        hashmap_clear(&paths);
    paths_binding = session.binding;
    uintptr_t id = (uintptr_t)hashmap_get(&paths, key);
    if (!id && paths.count < MAX_ZONES && hashmap_put(&paths, key, (void *)(uintptr_t)(paths.count + 1))) {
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
        NOTE_WARNING_ONCE("The program named more than %d zones. The time of the rest counts for their parents.", MAX_ZONES);
    return (uint32_t)id;
}

static uint32_t depth_of(const struct thread *thread)
{
    return open_event_count(thread, EVENT_ZONES);
}

static void set_zone(struct thread *thread, uint32_t depth)
{
    thread_leave_scope(thread);
    thread->zone = 0;
    for (uint32_t at = depth; at > 0 && !thread->zone; at--)
        thread->zone = open_events(thread, EVENT_ZONES)[at - 1].zone;
    set_open_event_count(thread, EVENT_ZONES, depth);
}

/* Closes the zones from that depth up. All but the lowest were left open by mistake. */
static void close_from(struct thread *thread, uint32_t depth, uint64_t now, bool is_unbalanced)
{
    uint32_t top = depth_of(thread);
    set_zone(thread, depth);
    while (top-- > depth) {
        struct event *zone = &open_events(thread, EVENT_ZONES)[top];
        zone->values[ZONES_END] = (int64_t)now;
        zone->values[ZONES_UNBALANCED] = is_unbalanced || top > depth;
        zone->values[ZONES_INJECTED_TICKS] = (int64_t)thread->own_ticks - zone->values[ZONES_OWN_TICKS_BEFORE];
        if (zone->zone && (zone->kind || !session_is_paused())) {
            zone->kind = EVENT_ZONES;
            event_emit(thread, zone);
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
    const struct event *open = open_events(thread, EVENT_ZONES);
    for (uint32_t at = 0; at < depth_of(thread) && open[at].values[ZONES_BOUNDARY] != boundary; at++)
        if (open[at].values[ZONES_NAME_HASH] == (int64_t)name_hash)
            close_from(thread, at, now, true);

    uint32_t depth = depth_of(thread);
    if (depth == MAX_ZONE_DEPTH) {
        (*IN_THREAD(thread, zones_too_deep))++;
        NOTE_WARNING_ONCE("Zones nest more than %d deep. The time of deeper ones counts for their parents.", MAX_ZONE_DEPTH);
        return;
    }
    (*IN_THREAD(thread, zones_too_deep)) = 0;
    open_events(thread, EVENT_ZONES)[depth] = (struct event){
        .kind = session_is_paused() ? 0 : EVENT_ZONES,
        .thread = thread->id,
        .context = thread->context_id,
        .zone = intern(thread, kind, name, size_bytes, name_hash),
        .start = now,
        .values = {[ZONES_KIND] = kind, [ZONES_NAME_HASH] = (int64_t)name_hash, [ZONES_BOUNDARY] = boundary,
                   [ZONES_OWN_TICKS_BEFORE] = (int64_t)thread->own_ticks},
    };
    if (!open_events(thread, EVENT_ZONES)[depth].zone)
        open_events(thread, EVENT_ZONES)[depth].kind = 0;
    set_zone(thread, depth + 1);
}

void zone_end(struct thread *thread, enum zone_kind kind, uint64_t now)
{
    if (!thread->ring)
        return;
    if ((*IN_THREAD(thread, zones_too_deep))) {
        (*IN_THREAD(thread, zones_too_deep))--;
        return;
    }
    for (uint32_t at = depth_of(thread); at-- > 0;)
        if (open_events(thread, EVENT_ZONES)[at].values[ZONES_KIND] == kind)
            return close_from(thread, at, now, false);
    if (thread->gather)
        NOTE_WARNING_ONCE("The program ended a zone or debug group that was not open. That was ignored.");
}

void zone_mark(struct thread *thread, const char *name, int32_t length, uint64_t now)
{
    if (thread->gather) {
        zone_begin(thread, ZONE_MARKER, name, length, now);
        zone_end(thread, ZONE_MARKER, now);
    }
}

ON(thread_ending, struct thread *thread)
{
    if (thread->ring)
        close_from(thread, 0, clock_ticks(), true);
}
