#ifndef TIMEID_BRIDGE_IDS_ULID_H
#define TIMEID_BRIDGE_IDS_ULID_H

#include "bridge/support/api.h"

/* Writes TIMEID_ULID_DIGITS characters. */
CORE_API void core_ulid_encode(const unsigned char* id, char* out) CORE_NOEXCEPT;
CORE_API TimeidOutcome core_ulid_decode(TimeidSlice code, unsigned char* out) CORE_NOEXCEPT;

CORE_API TimeidOutcome core_typeid_check_prefix(TimeidSlice prefix) CORE_NOEXCEPT;

/* Returns the length. `out` has room for the checked prefix, '_' and TIMEID_ULID_DIGITS. */
CORE_API size_t core_typeid_encode(TimeidSlice prefix, const unsigned char* id,
                                   char* out) CORE_NOEXCEPT;

/* `prefix` points into `code`. */
CORE_API TimeidOutcome core_typeid_decode(TimeidSlice code, TimeidSlice* prefix,
                                          unsigned char* out) CORE_NOEXCEPT;

/* In Unix milliseconds. */
CORE_API int64_t core_ulid_time(const unsigned char* id) CORE_NOEXCEPT;

#endif
