#ifndef TIMEID_BRIDGE_IDS_UUIDV7_H
#define TIMEID_BRIDGE_IDS_UUIDV7_H

#include "bridge/support/api.h"

/* Those that make an id return false if a UUIDv7 cannot hold its time. */

CORE_API bool core_uuidv7_next(uint64_t random, unsigned char* out) CORE_NOEXCEPT;

CORE_API bool core_uuidv7_shift(unsigned char* id, int64_t distance_us) CORE_NOEXCEPT;

/* The bits after the time are the low 74 of `tail_high` and `tail_low`. */
CORE_API bool core_uuidv7_make(int64_t time, uint64_t tail_high, uint64_t tail_low,
                               unsigned char* out) CORE_NOEXCEPT;

CORE_API bool core_uuidv7_ordered(int64_t time, int64_t number, unsigned char* out) CORE_NOEXCEPT;

CORE_API void core_uuidv7_from_snowflake(int64_t id, uint64_t random,
                                         unsigned char* out) CORE_NOEXCEPT;

CORE_API TimeidOutcome core_uuidv7_derive(int64_t time, TimeidSlice key,
                                          unsigned char* out) CORE_NOEXCEPT;

/* False for any other kind of UUID. */
CORE_API bool core_uuidv7_time(const unsigned char* id, int64_t* time) CORE_NOEXCEPT;

#endif
