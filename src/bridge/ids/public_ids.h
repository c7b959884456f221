/* Keyed functions. A key of the wrong size gives TIMEID_BAD_KEY_SIZE. */
#ifndef TIMEID_BRIDGE_IDS_PUBLIC_IDS_H
#define TIMEID_BRIDGE_IDS_PUBLIC_IDS_H

#include "bridge/support/api.h"

/* `out` has room for TIMEID_BASE62_BIGINT_DIGITS, and gets `length`. */
CORE_API TimeidOutcome core_short_code_encode(TimeidSlice key, int64_t counter, int length,
                                              TimeidSlice tweak, char* out) CORE_NOEXCEPT;
CORE_API TimeidOutcome core_short_code_decode(TimeidSlice key, TimeidSlice code, TimeidSlice tweak,
                                              int64_t* out) CORE_NOEXCEPT;

typedef enum TimeidDirection { TIMEID_MASK, TIMEID_UNMASK } TimeidDirection;

/* These refuse with TIMEID_WRONG_VERSION, and for a negative id TIMEID_OUT_OF_RANGE. */
CORE_API TimeidOutcome core_mask_uuid(TimeidSlice key, TimeidDirection direction,
                                      const unsigned char* id, unsigned char* out) CORE_NOEXCEPT;
CORE_API TimeidOutcome core_mask_bigint(TimeidSlice key, TimeidDirection direction, int64_t id,
                                        int64_t* out) CORE_NOEXCEPT;

#endif
