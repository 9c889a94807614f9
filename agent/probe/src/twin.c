#include "twin.h"

#include <stdlib.h>
#include <string.h>

#include "inject.h"
#include "note.h"
#include "programs.h"

enum { LOG_BYTES = 8192 };

static int32_t property(uint32_t program, uint32_t name)
{
    int32_t value = 0;
    INJECT(glGetProgramiv)(program, name, &value);
    return value;
}

static bool attach(uint32_t program, uint32_t stage, const char *source, char *log)
{
    uint32_t shader = INJECT(glCreateShader)(stage);
    int32_t is_compiled = 0;
    INJECT(glShaderSource)(shader, 1, &source, NULL);
    INJECT(glCompileShader)(shader);
    INJECT(glGetShaderiv)(shader, GL_COMPILE_STATUS, &is_compiled);
    if (is_compiled)
        INJECT(glAttachShader)(program, shader);
    else
        INJECT(glGetShaderInfoLog)(shader, LOG_BYTES, NULL, log);
    INJECT(glDeleteShader)(shader);
    return is_compiled;
}

/* `outputs` is the fragment shader's, with a space after each name. */
static void copy_locations(const struct abilities *can, uint32_t original, uint32_t twin, char *outputs)
{
    for (int32_t index = property(original, GL_ACTIVE_ATTRIBUTES); index-- > 0;) {
        char name[MAX_UNIFORM_NAME_BYTES] = "";
        int32_t size;
        uint32_t type;
        INJECT(glGetActiveAttrib)(original, (uint32_t)index, sizeof name, NULL, &size, &type, name);
        name[strcspn(name, "[")] = 0;
        int32_t location = strncmp(name, "gl_", 3) ? INJECT(glGetAttribLocation)(original, name) : -1;
        if (location >= 0)
            INJECT(glBindAttribLocation)(twin, (uint32_t)location, name);
    }
    for (char *name; abilities_reach(can, 30, 0) && (name = strsep(&outputs, " "));) {
        int32_t location = name[0] && strncmp(name, "gl_", 3) ? INJECT(glGetFragDataLocation)(original, name) : -1;
        int32_t blend_index = location >= 0 && can->version >= 33 ? INJECT(glGetFragDataIndex)(original, name) : 0;
        if (blend_index > 0)
            INJECT(glBindFragDataLocationIndexed)(twin, (uint32_t)location, (uint32_t)blend_index, name);
        else if (location >= 0)
            INJECT(glBindFragDataLocation)(twin, (uint32_t)location, name);
    }
}

static uint32_t build(const struct context *context, const struct twin_order *order, uint32_t original, char *log)
{
    struct sources sources = programs_sources(context, original);
    char *fragment = strndup(order->source, sizeof order->source), *outputs = strndup(order->outputs, sizeof order->outputs);
    uint32_t twin = INJECT(glCreateProgram)();
    bool is_sound = fragment && outputs && attach(twin, GL_FRAGMENT_SHADER, fragment, log);
    for (int index = 0; is_sound && index < sources.count; index++)
        if (sources.stages[index] != GL_FRAGMENT_SHADER)
            is_sound = attach(twin, sources.stages[index], sources.texts[index], log);
    if (is_sound) {
        copy_locations(&context->can, original, twin, outputs);
        INJECT(glLinkProgram)(twin);
        if (!(is_sound = property(twin, GL_LINK_STATUS)))
            INJECT(glGetProgramInfoLog)(twin, LOG_BYTES, NULL, log);
    }
    if (!is_sound)
        INJECT(glDeleteProgram)(twin);
    sources_free(&sources);
    free(fragment);
    free(outputs);
    return is_sound ? twin : 0;
}

static void drop(struct twin *twin)
{
    if (twin->name)
        INJECT(glDeleteProgram)(twin->name);
    uniforms_free(&twin->uniforms);
    *twin = (struct twin){0};
}

/* Unbinding a program that is deleted, or whose last link failed, would be the end of it. */
static bool can_rebind(uint32_t program)
{
    return !property(program, GL_DELETE_STATUS) && property(program, GL_LINK_STATUS);
}

static void make(struct context *context, const struct experiment *experiment, uint32_t index, uint32_t program)
{
    struct twin *twin = &context->twins[index];
    char log[LOG_BYTES] = "The program has deleted it while it is in use, so it cannot be unbound.";
    drop(twin);
    twin->serial = LOAD(experiment->serial);
    /* The compiler's remarks are not for the program's debug callback. */
    bool was_debugging = context->can.has_labels && INJECT(glIsEnabled)(GL_DEBUG_OUTPUT);
    if (was_debugging)
        INJECT(glDisable)(GL_DEBUG_OUTPUT);
    if (can_rebind(program) && (twin->name = build(context, &experiment->twins[index], program, log)))
        uniforms_pair(&twin->uniforms, &context->can, program, twin->name);
    if (was_debugging)
        INJECT(glEnable)(GL_DEBUG_OUTPUT);
    struct note note = note_begin("twin", index);
    note_integer(&note, "serial", twin->serial);
    note_integer(&note, "built", twin->name != 0);
    note_text(&note, "log", twin->name ? "" : log, -1);
    note_end(&note);
}

bool twin_use(struct context *context, const struct experiment *experiment, uint32_t index, uint32_t program)
{
    struct twin *twin = &context->twins[index];
    uint32_t serial = ACQUIRE(experiment->serial);
    if (serial && twin->serial != serial)
        make(context, experiment, index, program);
    if (!serial || !twin->name || !can_rebind(program))
        return false;
    INJECT(glUseProgram)(twin->name);
    uniforms_copy(&twin->uniforms, program, twin->name);
    return true;
}

bool twins_drop_stale(struct thread *thread, uint32_t serial)
{
    struct context *context = thread->context;
    bool has_any = false;
    for (int index = 0; context && index < MAX_TWINS; index++) {
        if (context->twins[index].serial && context->twins[index].serial != serial && inject_context(thread))
            drop(&context->twins[index]);
        has_any |= context->twins[index].serial != 0;
    }
    return has_any;
}
