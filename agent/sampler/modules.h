/* The code that is mapped into the program. */
#pragma once

#include "libdw.h"
#include "output.h"

struct mapping {
    uint64_t start, end;
    Dwfl_Module *module; /* Null for code that was made at run time. */
};

struct modules {
    pid_t pid;
    Dwfl *dwfl;
    struct mapping *mappings; /* The executable ones, in order. */
    size_t count;
    int64_t read_ns;
};

bool modules_open(struct modules *modules, pid_t pid);
void modules_close(struct modules *modules);

/* Reads the list again, if it is older than that. */
void modules_refresh(struct modules *modules, int64_t age_ns);

/* Null where there is no code. */
const struct mapping *modules_find(const struct modules *modules, uint64_t address);

/* The id of a location, whose module is written first if it is new. */
uint32_t modules_location(const struct mapping *mapping, uint64_t address, struct output *output);
