#ifndef TIMEID_BRIDGE_SNOWFLAKE_LAYOUT_H
#define TIMEID_BRIDGE_SNOWFLAKE_LAYOUT_H

#include "bridge/support/api.h"

/* False if a part is out of range. */
CORE_API bool core_snowflake_pack(const TimeidSnowflakeParts* parts, int64_t* id) CORE_NOEXCEPT;

/* False for a negative id. */
CORE_API bool core_snowflake_unpack(int64_t id, TimeidSnowflakeParts* parts) CORE_NOEXCEPT;

#endif
