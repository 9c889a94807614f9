/* Everything that the hooks in generator/hooks/ call. */
#pragma once

#include "call.h"
#include "context.h"
#include "lookup.h"
