#ifndef TIMEID_BRIDGE_IDS_ID_TEXT_H
#define TIMEID_BRIDGE_IDS_ID_TEXT_H

#include "bridge/support/api.h"

typedef struct TimeidAnyId {
    bool is_uuid;
    int64_t number;
    unsigned char uuid[TIMEID_UUID_BYTES];
} TimeidAnyId;

CORE_API TimeidOutcome core_parse_id(TimeidSlice text, TimeidAnyId* out) CORE_NOEXCEPT;

CORE_API bool core_is_rounded_number(TimeidSlice text) CORE_NOEXCEPT;

#endif
