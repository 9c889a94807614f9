#include "gl/programs.h"

#include <stdlib.h>
#include <string.h>

#include "base/hashmap.h"
#include "gl/bindings.h"
#include "gl/internal_calls.h"
#include "shm/note.h"

enum { MAX_LABEL_BYTES = 1024, FIXED_FUNCTION_ID = 1 };

struct program {
    uint32_t id;
    uint32_t binding; /* The agent that was told of it. */
    struct sources sources;
};

/* Under the session's lock. A pipeline has an entry for each set of stages that it has drawn with. */
static struct hashmap programs, pipelines;
static uint32_t program_count = FIXED_FUNCTION_ID, fixed_function_binding;

static const struct {
    uint32_t stage;
    const char *name;
} stage_names[] = {
    {GL_VERTEX_SHADER, "vertex"},
    {GL_TESS_CONTROL_SHADER, "tessellation control"},
    {GL_TESS_EVALUATION_SHADER, "tessellation evaluation"},
    {GL_GEOMETRY_SHADER, "geometry"},
    {GL_FRAGMENT_SHADER, "fragment"},
    {GL_COMPUTE_SHADER, "compute"},
};

void sources_free(struct sources *sources)
{
    while (sources->count > 0)
        free(sources->texts[--sources->count]);
}

static void add_source(struct sources *sources, uint32_t stage, char *text)
{
    if (!text || sources->count == MAX_SHADERS)
        return free(text);
    sources->stages[sources->count] = stage;
    sources->texts[sources->count++] = text;
}

static void dispose(void *value)
{
    struct program *program = value;
    if (program)
        sources_free(&program->sources);
    free(program);
}

static struct sources read_sources(uint32_t name)
{
    struct sources sources = {0};
    uint32_t shaders[MAX_SHADERS];
    int32_t count = 0;
    INTERNAL_GL(glGetAttachedShaders)(name, MAX_SHADERS, &count, shaders);
    for (int index = 0; index < count; index++) {
        int32_t stage = 0, size_bytes = 0;
        INTERNAL_GL(glGetShaderiv)(shaders[index], GL_SHADER_TYPE, &stage);
        INTERNAL_GL(glGetShaderiv)(shaders[index], GL_SHADER_SOURCE_LENGTH, &size_bytes);
        char *text = size_bytes > 0 && size_bytes <= MAX_SOURCE_BYTES ? calloc(1, (size_t)size_bytes) : NULL;
        if (text)
            INTERNAL_GL(glGetShaderSource)(shaders[index], size_bytes, NULL, text);
        add_source(&sources, (uint32_t)stage, text);
    }
    return sources;
}

static void store(struct hashmap *table, uint64_t key, struct sources sources)
{
    struct program *program = calloc(1, sizeof *program);
    if (!program)
        return sources_free(&sources);
    pthread_mutex_lock(&session_lock);
    *program = (struct program){.id = ++program_count, .sources = sources};
    dispose(hashmap_remove(table, key));
    if (!hashmap_put(table, key, program))
        dispose(program);
    pthread_mutex_unlock(&session_lock);
}

struct sources programs_sources(const struct context *context, uint32_t name)
{
    struct sources copy = {0};
    pthread_mutex_lock(&session_lock);
    const struct program *program = hashmap_get(&programs, object_key(context->share_group, name));
    for (int index = 0; program && index < program->sources.count; index++)
        add_source(&copy, program->sources.stages[index], strdup(program->sources.texts[index]));
    pthread_mutex_unlock(&session_lock);
    return copy;
}

static void announce(uint32_t id, const char *kind, uint32_t name, const char *label, const struct sources *sources)
{
    struct note note = note_begin("program", id);
    note_text(&note, "kind", kind, -1);
    note_integer(&note, "name", name);
    note_text(&note, "label", label, -1);
    note_list(&note, "shaders", (uint32_t)sources->count);
    for (int index = 0; index < sources->count; index++) {
        const char *stage = "other";
        for (size_t known = 0; known < COUNT_OF(stage_names); known++)
            stage = stage_names[known].stage == sources->stages[index] ? stage_names[known].name : stage;
        note_item(&note, 2);
        note_text(&note, "stage", stage, -1);
        note_text(&note, "source", sources->texts[index], -1);
    }
    note_end(&note);
}

/* 0 if there is no such entry. Sets whether the agent has yet to be told of it. */
static uint32_t find_id(struct hashmap *table, uint64_t key, bool *is_news)
{
    pthread_mutex_lock(&session_lock);
    const struct program *program = hashmap_get(table, key);
    uint32_t id = program ? program->id : 0;
    *is_news = !program || program->binding != session.binding;
    pthread_mutex_unlock(&session_lock);
    return id;
}

static uint32_t tell_agent(const struct context *context, struct hashmap *table, uint64_t key, uint32_t name)
{
    char label[MAX_LABEL_BYTES] = "";
    bool is_pipeline = table == &pipelines;
    if (context->can.has_labels)
        INTERNAL_GL(glGetObjectLabel)(is_pipeline ? GL_PROGRAM_PIPELINE : GL_PROGRAM, name, sizeof label, NULL, label);
    pthread_mutex_lock(&session_lock);
    struct program *program = hashmap_get(table, key);
    uint32_t id = program ? program->id : 0;
    if (program) {
        program->binding = session.binding;
        announce(id, is_pipeline ? "pipeline" : "program", name, label, &program->sources);
    }
    pthread_mutex_unlock(&session_lock);
    return id;
}

/* One that was linked before the probe came has source only if its shaders are still attached. */
static uint32_t program_id(const struct context *context, uint32_t name, bool *is_news)
{
    uint64_t key = object_key(context->share_group, name);
    if (!find_id(&programs, key, is_news) && INTERNAL_GL(glIsProgram)(name))
        store(&programs, key, read_sources(name));
    return find_id(&programs, key, is_news);
}

static uint32_t pipeline_id(const struct context *context, uint32_t pipeline)
{
    const struct capabilities *can = &context->can;
    const bool exists[] = {true, can->has_tessellation, can->has_tessellation, can->has_geometry, true, can->has_compute};
    int32_t members[COUNT_OF(stage_names)] = {0};
    uint32_t hash = pipeline;
    bool is_news;
    for (size_t index = 0; index < COUNT_OF(stage_names); index++) {
        if (exists[index])
            INTERNAL_GL(glGetProgramPipelineiv)(pipeline, stage_names[index].stage, &members[index]);
        hash = hash * 16777619 + (members[index] ? program_id(context, (uint32_t)members[index], &is_news) : 0);
    }
    uint64_t key = object_key(context->share_group, hash);
    uint32_t id = find_id(&pipelines, key, &is_news);
    if (!id) {
        struct sources all = {0};
        for (size_t index = 0; index < COUNT_OF(stage_names); index++) {
            struct sources own = programs_sources(context, (uint32_t)members[index]);
            for (int shader = 0; shader < own.count; shader++)
                if (own.stages[shader] == stage_names[index].stage)
                    add_source(&all, own.stages[shader], strdup(own.texts[shader]));
            sources_free(&own);
        }
        store(&pipelines, key, all);
    }
    return is_news ? tell_agent(context, &pipelines, key, pipeline) : id;
}

static uint32_t look_up_current(struct thread *thread)
{
    const struct context *context = thread->context;
    uint32_t name = bindings_program(thread);
    if (name) {
        bool is_news;
        uint32_t id = program_id(context, name, &is_news);
        return id && is_news ? tell_agent(context, &programs, object_key(context->share_group, name), name) : id;
    }
    if ((name = bindings_pipeline(thread)))
        return INTERNAL_GL(glIsProgramPipeline)(name) ? pipeline_id(context, name) : 0;
    if (fixed_function_binding != thread->binding)
        announce(FIXED_FUNCTION_ID, "fixed-function", 0, "", &(struct sources){0});
    fixed_function_binding = thread->binding;
    return FIXED_FUNCTION_ID;
}

uint32_t programs_current(struct thread *thread)
{
    struct bindings *bindings = bindings_of(thread);
    if (!bindings->program_id && !(bindings->program_id = look_up_current(thread))) {
        /* The program tried to bind something that is no program, so the one before is still there. */
        bindings->program = bindings->pipeline = UNKNOWN;
        bindings->program_id = look_up_current(thread);
    }
    return bindings->program_id;
}

/* These functions take effect at once, even while a display list is compiled. */
static struct context *context_for(struct call *call, uint32_t name)
{
    struct context *context = call->thread->context;
    bindings_forget(call);
    bool can_ask = context && !context->is_in_begin && context->can.has_shaders;
    return can_ask && name ? context : NULL;
}

void programs_see_link(struct call *call, uint32_t name)
{
    struct context *context = context_for(call, name);
    if (context && INTERNAL_GL(glIsProgram)(name))
        store(&programs, object_key(context->share_group, name), read_sources(name));
}

void programs_see_single_stage(struct call *call, uint32_t name, uint32_t stage, int32_t count, const char *const *texts)
{
    struct context *context = context_for(call, name);
    if (!context)
        return;
    size_t size_bytes = 1;
    for (int32_t index = 0; texts && index < count; index++)
        size_bytes += texts[index] ? strlen(texts[index]) : 0;
    char *text = size_bytes <= MAX_SOURCE_BYTES ? calloc(1, size_bytes) : NULL, *end = text;
    for (int32_t index = 0; text && texts && index < count; index++)
        end = stpcpy(end, texts[index] ? texts[index] : "");
    struct sources sources = {0};
    add_source(&sources, stage, text);
    store(&programs, object_key(context->share_group, name), sources);
}

void programs_see_binary(struct call *call, uint32_t name)
{
    struct context *context = context_for(call, name);
    if (context)
        store(&programs, object_key(context->share_group, name), (struct sources){0});
}

/* One that is still in use lives on. */
void programs_see_delete(struct call *call, uint32_t name)
{
    struct context *context = context_for(call, name);
    if (!context || INTERNAL_GL(glIsProgram)(name))
        return;
    pthread_mutex_lock(&session_lock);
    dispose(hashmap_remove(&programs, object_key(context->share_group, name)));
    pthread_mutex_unlock(&session_lock);
}

void programs_see_label(struct call *call, uint32_t kind, uint32_t name, int32_t length, const char *label)
{
    struct context *context = context_for(call, name);
    if (context && kind == GL_PROGRAM) {
        pthread_mutex_lock(&session_lock);
        struct program *program = hashmap_get(&programs, object_key(context->share_group, name));
        if (program)
            program->binding = 0;
        pthread_mutex_unlock(&session_lock);
    } else if (context && (kind == GL_TEXTURE || kind == GL_BUFFER || kind == GL_FRAMEBUFFER)) {
        uint64_t id = (uint64_t)(kind % 127) << 56 | object_key(context->share_group & 0xffffff, name);
        size_t most = length < 0 || length > MAX_LABEL_BYTES ? MAX_LABEL_BYTES : (size_t)length;
        struct note note = note_begin("label", id);
        note_text(&note, "kind", kind == GL_TEXTURE ? "texture" : kind == GL_BUFFER ? "buffer" : "framebuffer", -1);
        note_integer(&note, "share_group", context->share_group);
        note_integer(&note, "name", name);
        note_text(&note, "text", label, label ? (ptrdiff_t)strnlen(label, most) : 0);
        note_end(&note);
    }
}

ON(share_group_freed, uint32_t share_group)
{
    hashmap_remove_group(&programs, share_group, dispose);
    hashmap_remove_group(&pipelines, share_group, dispose);
}
