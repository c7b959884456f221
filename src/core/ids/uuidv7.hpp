// UUID version 7 (RFC 9562, 5.7). The payload is 48 bits of Unix milliseconds, 12 bits of
// millisecond fraction (6.2, method 3) and 62 random bits.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "core/snowflake/layout.hpp"
#include "core/support/instant.hpp"
#include "core/support/uuid.hpp"

namespace timeid::uuidv7 {

inline constexpr int kVersion = 7;
inline constexpr int kRandomBits = 62;
inline constexpr int kFractionBits = 12;
inline constexpr int kTailBits = kFractionBits + kRandomBits;
inline constexpr Instant kFirstInstant{};
inline constexpr Instant kLastInstant{milliseconds{(std::int64_t{1} << 48) - 1}};

/// The id of `time` whose other 74 bits are the low bits of `tail`.
constexpr std::optional<Uuid> make(Instant time, uint128 tail) noexcept {
    if (time < kFirstInstant || time > kLastInstant) {
        return std::nullopt;
    }
    const auto millis = static_cast<uint128>(time.time_since_epoch().count());
    return Uuid::with_payload(kVersion, millis << kTailBits | (tail & low_bits(kTailBits)));
}

/// The id that a migration gives an integer key. The tail is the number with its sign bit flipped,
/// so keys of one millisecond keep their order, negative ones included.
constexpr std::optional<Uuid> ordered(Instant time, std::int64_t number) noexcept {
    return make(time, static_cast<std::uint64_t>(number) ^ std::uint64_t{1} << 63);
}

/// The id of uuidv7_next(), for a Snowflake that is not negative. The tail is the Snowflake's
/// region, worker and sequence, and then 51 random bits, so these ids sort as their Snowflakes do.
constexpr Uuid from_snowflake(std::int64_t id, std::uint64_t random) noexcept {
    constexpr int kRandomTailBits = kTailBits - snowflake::kTimeShift;
    constexpr auto kEpoch = static_cast<uint128>(unix_ms(snowflake::kEpoch))
                            << snowflake::kTimeShift;
    const uint128 claim = kEpoch + static_cast<std::uint64_t>(id);
    return Uuid::with_payload(kVersion,
                              claim << kRandomTailBits | (random & low_bits(kRandomTailBits)));
}

constexpr std::optional<Instant> time_of(Uuid id) noexcept {
    if (id.version() != kVersion) {
        return std::nullopt;
    }
    return Instant{milliseconds{static_cast<std::int64_t>(id.bits >> 80)}};
}

/// Moves an id in time. One distance moves all ids alike, so they keep their order.
std::optional<Uuid> shift(Uuid id, microseconds distance) noexcept;

/// The id whose tail comes from SHA-256(key). Throws CryptoError.
std::optional<Uuid> derive(Instant time, std::string_view key);

/// Makes strictly rising ids, whatever the clock does.
class Generator {
  public:
    /// Empty while the clock is before 1970.
    constexpr std::optional<Uuid> next(ClockReading now, std::uint64_t random) noexcept {
        constexpr std::uint64_t kNanosPerMilli = 1'000'000;
        constexpr std::uint64_t kRandomMask = (std::uint64_t{1} << kRandomBits) - 1;
        if (now < kFirstInstant) [[unlikely]] {
            return std::nullopt;
        }
        // Only a new millisecond costs a division of the whole reading.
        const auto nanos = static_cast<std::uint64_t>(now.time_since_epoch().count());
        if (nanos - millisecond_ * kNanosPerMilli >= kNanosPerMilli) [[unlikely]] {
            millisecond_ = nanos / kNanosPerMilli;
        }
        const std::uint64_t fraction =
            ((nanos - millisecond_ * kNanosPerMilli) << kFractionBits) / kNanosPerMilli;

        // One draw serves both candidates, because only one of them is ever shown. They are kept
        // with their random bits in the top of the low word, where a step carries by itself.
        const uint128 fresh = uint128{millisecond_ << kFractionBits | fraction} << 64 | random << 2;
        const uint128 stepped =
            last_ + ((1 + (random & kRandomMask >> (kRandomBits - kStepBits))) << 2);
        last_ = std::max(fresh, stepped);

        const auto ticks = static_cast<std::uint64_t>(last_ >> 64);
        const std::uint64_t high =
            ticks >> kFractionBits << 16 | kVersion << kFractionBits | (ticks & 0xFFF);
        const std::uint64_t low =
            std::uint64_t{0b10} << kRandomBits | static_cast<std::uint64_t>(last_) >> 2;
        return Uuid{uint128{high} << 64 | low};
    }

  private:
    static constexpr int kStepBits = 56;

    uint128 last_ = 0;
    std::uint64_t millisecond_ = 0;
};

}  // namespace timeid::uuidv7
