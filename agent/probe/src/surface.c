#include "surface.h"

#include <stdio.h>

#include "inject.h"
#include "note.h"

/* Beyond this many, the surface that has rested longest is forgotten, and would come back under a new id. */
enum { MAX_SURFACES = 64, NO_INTERVAL = INT32_MIN };

static struct surface surfaces[MAX_SURFACES];
static uint32_t surface_count;

static void announce(const struct surface *surface, const struct call *call)
{
    char name[96];
    const char *function = call->function == BY_HAND ? "glprof_frame" : function_name(call->function);
    if (surface->function >= 0)
        snprintf(name, sizeof name, "%s", function);
    else
        snprintf(name, sizeof name, "%s %#lx", function[0] == 'e' ? "EGL surface" : "GLX drawable", surface->handle);
    struct note note = note_begin("surface", surface->id);
    note_text(&note, "name", name, -1);
    note_integer(&note, "context", surface->context_id);
    if (surface->width > 0 && surface->height > 0) {
        note_integer(&note, "width", surface->width);
        note_integer(&note, "height", surface->height);
    }
    if (surface->swap_interval != NO_INTERVAL)
        note_integer(&note, "swap_interval", surface->swap_interval);
    note_end(&note);
}

static struct surface identify(const struct call *call)
{
    bool is_swap = call->surface && session.settings.frame_end_function < 0;
    return (struct surface){.handle = is_swap ? call->surface : 0, .function = is_swap ? -1 : call->function};
}

static struct surface *find(const struct call *call)
{
    struct surface wanted = identify(call);
    for (struct surface *surface = surfaces; surface < surfaces + MAX_SURFACES; surface++)
        if (surface->id && surface->handle == wanted.handle && surface->function == wanted.function)
            return surface;
    return NULL;
}

struct surface *surface_of(const struct call *call, const struct usage *latest)
{
    const struct context *context = call->thread->context;
    struct surface *surface = find(call), was = surface ? *surface : (struct surface){0};
    if (!surface) {
        surface = surfaces;
        for (struct surface *other = surfaces; other < surfaces + MAX_SURFACES; other++)
            surface = other->frame_start.ticks < surface->frame_start.ticks ? other : surface;
        *surface = identify(call);
        surface->id = ++surface_count;
        surface->frame_start = *latest;
        surface->swap_interval = NO_INTERVAL;
    }
    if (context && !surface->context_id)
        surface->context_id = context->id;
    if (context && context->has_swap_interval && surface->function < 0)
        surface->swap_interval = context->swap_interval;
    if (call->surface && call->width) {
        surface->width = call->width;
        surface->height = call->height;
        surface->measured = call->end;
    }
    if (surface->id != was.id || surface->context_id != was.context_id || surface->swap_interval != was.swap_interval ||
        surface->width != was.width || surface->height != was.height)
        announce(surface, call);
    return surface;
}

void surfaces_restart(const struct usage *start, bool windows_too)
{
    for (struct surface *surface = surfaces; surface < surfaces + MAX_SURFACES; surface++)
        if (surface->id && (surface->function >= 0 || windows_too))
            surface->frame_start = *start;
}

void surfaces_forget_all(void)
{
    for (int slot = 0; slot < MAX_SURFACES; slot++)
        surfaces[slot] = (struct surface){0};
}

static struct surface copy_of(const struct call *call)
{
    pthread_mutex_lock(&session_lock);
    const struct surface *surface = find(call);
    struct surface copy = surface ? *surface : (struct surface){0};
    pthread_mutex_unlock(&session_lock);
    return copy;
}

void surface_before_swap(struct call *call, uintptr_t handle)
{
    call->surface = handle;
    call->width = 0;
    gpu_end_pass(call->thread);
    if (call->thread->gather & GATHER_THUMBNAILS && call->ends_frame) {
        struct surface surface = copy_of(call);
        if (surface.width > 0 && surface.height > 0)
            AS_OWN_TIME(call->thread, thumbnail_take(call->thread, surface.id, surface.width, surface.height));
    }
}

/* Under GLX this is a trip to the X server, so it is made once, and then once a second while something is gathered. */
void surface_after_swap(struct call *call, void *display)
{
    const struct context *context = call->thread->context;
    if (!context || !call->ends_frame || !ACQUIRE(session.arena))
        return;
    uint64_t measured = copy_of(call).measured;
    if (measured && (!call->thread->gather || call->end - measured < clock_ticks_per_second))
        return;
    bool is_egl = function_name(call->function)[0] == 'e';
    if (is_egl) {
        GL(eglQuerySurface)(display, (void *)call->surface, EGL_WIDTH, &call->width);
        GL(eglQuerySurface)(display, (void *)call->surface, EGL_HEIGHT, &call->height);
    } else if (GL(glXGetCurrentDrawable)() == call->surface) {
        GL(glXQueryDrawable)(display, call->surface, GLX_WIDTH, &call->width);
        GL(glXQueryDrawable)(display, call->surface, GLX_HEIGHT, &call->height);
    }
    call->width = call->width ? call->width : NOT_MEASURED;
}

void surface_see_swap_interval(struct call *call, int32_t interval)
{
    if (call->thread->context) {
        call->thread->context->has_swap_interval = true;
        call->thread->context->swap_interval = interval;
    }
}
