// The Snowflake layout: [41 bits: ms since 2024-01-01 UTC][3: region][10: worker][10: sequence].
#pragma once

#include <cstdint>
#include <optional>

#include "core/instant.hpp"
#include "core/limits.h"

namespace timeid::snowflake {

inline constexpr int kWorkerShift = 10;
inline constexpr int kRegionShift = 20;
inline constexpr int kTimeShift = 23;
inline constexpr Instant kEpoch{milliseconds{1'704'067'200'000}};

/// The last millisecond that leaves the sign bit clear.
inline constexpr Instant kLastInstant = kEpoch + milliseconds{INT64_MAX >> kTimeShift};

struct Parts {
    Instant time;
    int region = 0;
    int worker = 0;
    int sequence = 0;

    friend constexpr bool operator==(const Parts&, const Parts&) = default;
};

/// For parts known to be in range.
constexpr std::int64_t pack_unchecked(const Parts& parts) noexcept {
    return (parts.time - kEpoch).count() << kTimeShift | parts.region << kRegionShift |
           parts.worker << kWorkerShift | parts.sequence;
}

constexpr std::optional<std::int64_t> pack(const Parts& parts) noexcept {
    const auto within = [](int value, int max) { return value >= 0 && value <= max; };
    if (parts.time < kEpoch || parts.time > kLastInstant ||
        !within(parts.region, TIMEID_MAX_REGION_ID) ||
        !within(parts.worker, TIMEID_MAX_WORKER_ID) ||
        !within(parts.sequence, TIMEID_MAX_SEQUENCE)) {
        return std::nullopt;
    }
    return pack_unchecked(parts);
}

constexpr std::optional<Parts> unpack(std::int64_t id) noexcept {
    if (id < 0) {
        return std::nullopt;
    }
    return Parts{
        .time = kEpoch + milliseconds{id >> kTimeShift},
        .region = static_cast<int>(id >> kRegionShift & TIMEID_MAX_REGION_ID),
        .worker = static_cast<int>(id >> kWorkerShift & TIMEID_MAX_WORKER_ID),
        .sequence = static_cast<int>(id & TIMEID_MAX_SEQUENCE),
    };
}

}  // namespace timeid::snowflake
