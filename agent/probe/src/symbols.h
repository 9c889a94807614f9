/* Looks into the loaded libraries without the loader's own lookup, which would reset `dlerror`, may allocate, and
 * cannot see a library that was opened with RTLD_LOCAL. */
#pragma once

#include "base.h"

/* The first function of this name in the libraries loaded after the probe, else in those before it. Never the
 * probe's own, nor the program's. */
void *symbols_find(const char *name);

struct link_map;

/* The function of this name that the library itself defines, or null. */
void *symbols_find_in(const struct link_map *library, const char *name);

/* A value that is the same for all addresses in one loaded object, or null for an address in none. */
const void *symbols_object_of(const void *address);

bool symbols_is_in_probe(const void *address);
bool symbols_is_in_program(const void *address);
