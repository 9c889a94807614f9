/* The program's loaded files, as stacks name them. */
#pragma once

#include <link.h>

#include "base/base.h"

/* Makes a system call. Before anything else here. */
void modules_prepare(void);

/* From within dl_iterate_phdr. An absolute path, to be freed, or null. */
char *module_path(const struct dl_phdr_info *object);

/* Tells the agent of all, if any is new to it. It can then name the caller of a call that never returned. */
void modules_announce(void);
