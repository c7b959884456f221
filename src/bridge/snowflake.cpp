#include "bridge/snowflake.h"

#include "bridge/convert.hpp"
#include "core/snowflake.hpp"

using namespace timeid;
using namespace timeid::bridge;

bool core_snowflake_pack(const TimeidSnowflakeParts* parts, int64_t* id) noexcept {
    return deliver(snowflake::pack(
                       {instant(parts->time), parts->region_id, parts->worker_id, parts->sequence}),
                   id);
}

bool core_snowflake_unpack(int64_t id, TimeidSnowflakeParts* parts) noexcept {
    const auto unpacked = snowflake::unpack(id);
    if (unpacked) {
        *parts = {unix_ms(unpacked->time), unpacked->region, unpacked->worker, unpacked->sequence};
    }
    return unpacked.has_value();
}
