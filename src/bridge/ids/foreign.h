#ifndef TIMEID_BRIDGE_IDS_FOREIGN_H
#define TIMEID_BRIDGE_IDS_FOREIGN_H

#include "bridge/support/api.h"

/* Both give TIMEID_OUT_OF_RANGE for a negative id. */
CORE_API TimeidStatus core_foreign_unpack(int64_t id, TimeidSlice layout,
                                          TimeidForeignParts* out) CORE_NOEXCEPT;
CORE_API TimeidStatus core_foreign_convert(int64_t id, TimeidSlice layout,
                                           int64_t* out) CORE_NOEXCEPT;

/* NULL past the last. */
CORE_API const char* core_layout_name(size_t index) CORE_NOEXCEPT;

/* Each is false if the UUID has no such thing. */
CORE_API bool core_uuid_version(const unsigned char* id, int* version) CORE_NOEXCEPT;
CORE_API bool core_uuid_time(const unsigned char* id, int64_t* unix_us) CORE_NOEXCEPT;

#endif
