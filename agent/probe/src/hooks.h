/* Everything that the hooks in generator/hooks/ call. */
#pragma once

#include "draw.h"
#include "frame.h"
#include "glvnd.h"
#include "imports.h"
#include "inject.h"
#include "memory.h"
#include "programs.h"
#include "surface.h"
#include "zones.h"
