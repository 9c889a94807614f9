/* The `state` level: the driver's messages on performance and on shaders, by KHR_debug.
 *
 * The probe's callback stands in front of the program's, and passes on all that the program would have got. Around any
 * call that could show or change that, the program's own settings are put back. Its filters are never touched, since
 * they cannot be read.
 */
#pragma once

#include "gl/context.h"

static inline bool messages_would_show(uint32_t name)
{
    return name == GL_DEBUG_OUTPUT || name == GL_DEBUG_CALLBACK_FUNCTION || name == GL_DEBUG_CALLBACK_USER_PARAM;
}

void messages_step_aside(struct call *call);
void messages_listen(struct thread *thread);
