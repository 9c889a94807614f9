/* The sizes of pixels. */
#pragma once

#include "base.h"

/* As the program hands them over. */
int format_pixel_bytes(uint32_t format, uint32_t type);

/* As a driver is likely to store them: three channels take the room of four. */
double format_texel_bits(uint32_t internal_format);
