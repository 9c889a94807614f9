/* In a sandbox, the agent is reached through a socket. The agent's targets/sandboxes/door.py is the other end. */
#pragma once

#include "base/base.h"

/* As the agent knows them, which differs in a pid namespace. */
struct outer_ids {
    uint32_t process, thread;
};

bool door_is_there(const char *path);

/* `thread` may be 0. Without an answer, they are the ids as the program knows them. */
struct outer_ids door_ask_ids(const char *path, uint32_t thread);

/* The shared memory, or -1. The descriptor is kept, since asking for it again would hold up a frame. */
int door_file(const char *path);
