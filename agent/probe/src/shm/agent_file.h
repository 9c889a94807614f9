/* The agent's shared file, reached through its descriptor under /proc, or from a sandbox through a door. All but the
 * first two make system calls. */
#pragma once

#include "base/base.h"

/* `address` is what GLPROF_AGENT would hold. */
void agent_file_set_address(const char *address);
void agent_file_read_environment(void);

bool agent_file_exists(void);

/* These two give ids as the agent knows them. The second makes system calls only where that is allowed. */
uint32_t agent_file_process_id(void);
uint32_t agent_file_thread_id(uint32_t own_id);

/* Null if it cannot. It relies on no descriptor: the program may close them all. */
void *agent_file_map(size_t offset, size_t size_bytes);
