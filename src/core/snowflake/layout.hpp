// The Snowflake layout: [41 bits: ms since 2024-01-01 UTC][3: region][10: worker][10: sequence].
#pragma once

#include <cstdint>
#include <optional>

#include "core/support/instant.hpp"
#include "core/support/limits.h"
#include "core/support/types.h"

namespace timeid::snowflake {

inline constexpr int kWorkerShift = 10;
inline constexpr int kRegionShift = 20;
inline constexpr int kTimeShift = 23;
inline constexpr Instant kEpoch{milliseconds{1'704'067'200'000}};

/// The last millisecond that leaves the sign bit clear.
inline constexpr Instant kLastInstant = kEpoch + milliseconds{INT64_MAX >> kTimeShift};

/// For parts known to be in range.
constexpr std::int64_t pack_unchecked(const TimeidSnowflakeParts& parts) noexcept {
    return (parts.time - unix_ms(kEpoch)) << kTimeShift | parts.region_id << kRegionShift |
           parts.worker_id << kWorkerShift | parts.sequence;
}

constexpr std::optional<std::int64_t> pack(const TimeidSnowflakeParts& parts) noexcept {
    const auto within = [](int value, int max) { return value >= 0 && value <= max; };
    if (instant(parts.time) < kEpoch || instant(parts.time) > kLastInstant ||
        !within(parts.region_id, TIMEID_MAX_REGION_ID) ||
        !within(parts.worker_id, TIMEID_MAX_WORKER_ID) ||
        !within(parts.sequence, TIMEID_MAX_SEQUENCE)) {
        return std::nullopt;
    }
    return pack_unchecked(parts);
}

constexpr std::optional<TimeidSnowflakeParts> unpack(std::int64_t id) noexcept {
    if (id < 0) {
        return std::nullopt;
    }
    return TimeidSnowflakeParts{
        .time = unix_ms(kEpoch) + (id >> kTimeShift),
        .region_id = static_cast<int>(id >> kRegionShift & TIMEID_MAX_REGION_ID),
        .worker_id = static_cast<int>(id >> kWorkerShift & TIMEID_MAX_WORKER_ID),
        .sequence = static_cast<int>(id & TIMEID_MAX_SEQUENCE),
    };
}

}  // namespace timeid::snowflake
