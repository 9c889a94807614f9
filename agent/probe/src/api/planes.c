/* Splits a column into byte planes for the agent, as the codec does more slowly in numpy. The loops are simple, so that
 * the compiler turns them into vector code. */
#include "base/base.h"

#define DEFINE_SPLIT(name, type)                                                          \
    static int name(const type *restrict values, int64_t count, int64_t *base, uint8_t *restrict planes) \
    {                                                                                     \
        type any = 0, all = (type)-1;                                                     \
        for (int64_t row = 0; row < count; row++)                                         \
            any |= values[row], all &= values[row];                                       \
        type least = all, most = any; /* Bounds, which do as well unless signs differ. */ \
        if ((int64_t)(any ^ all) < 0) {                                                   \
            least = most = values[0];                                                     \
            for (int64_t row = 0; row < count; row++) {                                   \
                least = values[row] < least ? values[row] : least;                        \
                most = values[row] > most ? values[row] : most;                           \
            }                                                                             \
        }                                                                                 \
        int width = 0;                                                                    \
        for (uint64_t range = (uint64_t)most - (uint64_t)least; range; range >>= 8, width++, planes += count) \
            for (int64_t row = 0; row < count; row++)                                     \
                planes[row] = (uint8_t)(sizeof(type) < 8 ? (uint32_t)(values[row] - least) >> 8 * width \
                                                         : ((uint64_t)values[row] - (uint64_t)least) >> 8 * width); \
        *base = (int64_t)least;                                                           \
        return width;                                                                     \
    }

DEFINE_SPLIT(split_16, uint16_t)
DEFINE_SPLIT(split_32, uint32_t)
DEFINE_SPLIT(split_64, int64_t)

/* The values are signed if they have 8 bytes, and else not. Returns how many planes there are. */
EXPORT int glprof_probe_split(const void *values, int value_bytes, int64_t count, int64_t *base, uint8_t *planes)
{
    return value_bytes == 2 ? split_16(values, count, base, planes)
         : value_bytes == 4 ? split_32(values, count, base, planes)
                            : split_64(values, count, base, planes);
}
