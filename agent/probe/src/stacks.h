/* The stack of a call that has proved slow. The agent turns modules and offsets into names. */
#pragma once

#include "call.h"

void stacks_take(const struct call *call);
