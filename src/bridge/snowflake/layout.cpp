#include "bridge/snowflake/layout.h"

#include "bridge/support/convert.hpp"
#include "core/snowflake/layout.hpp"

using namespace timeid;
using namespace timeid::bridge;

bool core_snowflake_pack(const TimeidSnowflakeParts* parts, int64_t* id) noexcept {
    return deliver(snowflake::pack(*parts), id);
}

bool core_snowflake_unpack(int64_t id, TimeidSnowflakeParts* parts) noexcept {
    return deliver(snowflake::unpack(id), parts);
}
