/* What a context can do. Asking it for anything else would raise an error that the program might see. */
#pragma once

#include "base.h"

struct abilities {
    bool is_known, is_es;
    int version; /* 46 for 4.6. */
    bool has_timers, has_samples, has_any_samples, has_conservative_samples, has_statistics, has_query_buffer;
    bool has_shaders, has_pipelines, has_compute, has_tessellation, has_geometry, has_labels;
    bool has_framebuffers, has_buffers, has_direct_access, has_viewport_array, has_feedback_objects;
};

/* Of the current context. */
void abilities_read(struct abilities *abilities);

/* Whether it is that version of desktop GL or of GLES, or later. 0 means none. */
static inline bool abilities_reach(const struct abilities *abilities, int desktop, int es)
{
    int wanted = abilities->is_es ? es : desktop;
    return wanted && abilities->version >= wanted;
}
