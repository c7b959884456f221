#ifndef TIMEID_BRIDGE_IDS_BASE62_H
#define TIMEID_BRIDGE_IDS_BASE62_H

#include "bridge/support/api.h"

/* Returns the length. `out` has room for `min_width` and for TIMEID_BASE62_BIGINT_DIGITS. */
CORE_API size_t core_base62_encode(uint64_t value, size_t min_width, char* out) CORE_NOEXCEPT;
CORE_API TimeidOutcome core_base62_decode(TimeidSlice code, int64_t* out) CORE_NOEXCEPT;

/* Writes TIMEID_BASE62_UUID_DIGITS characters. */
CORE_API void core_base62_encode_uuid(const unsigned char* id, char* out) CORE_NOEXCEPT;
CORE_API TimeidOutcome core_base62_decode_uuid(TimeidSlice code, unsigned char* out) CORE_NOEXCEPT;

CORE_API TimeidOutcome core_base62_encode_decimal(TimeidSlice decimal,
                                                  TimeidBuffer* out) CORE_NOEXCEPT;
CORE_API TimeidOutcome core_base62_decode_decimal(TimeidSlice code,
                                                  TimeidBuffer* out) CORE_NOEXCEPT;

CORE_API TimeidOutcome core_base62_encode_bytes(TimeidSlice bytes, TimeidBuffer* out) CORE_NOEXCEPT;
CORE_API TimeidOutcome core_base62_decode_bytes(TimeidSlice code, TimeidBuffer* out) CORE_NOEXCEPT;

CORE_API TimeidOutcome core_base62_encode_fixed_width(TimeidSlice bytes,
                                                      TimeidBuffer* out) CORE_NOEXCEPT;

#endif
