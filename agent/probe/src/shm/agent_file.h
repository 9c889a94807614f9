/* The agent's shared file, reached through its descriptor under /proc. All but the first two make system calls. */
#pragma once

#include "base/base.h"

/* `address` is what GLPROF_AGENT would hold. */
void agent_file_set_address(const char *address);
void agent_file_read_environment(void);

bool agent_file_exists(void);

/* Null if it cannot. Keeps no descriptor: the program may close them all. */
void *agent_file_map(size_t offset, size_t size_bytes);
