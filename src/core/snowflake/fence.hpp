// The fence is a database's durable promise that it has issued no Snowflake at or past a certain
// millisecond. This file decides what to do with one; src/pg/snowflake/fence.c stores and locks it.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>

#include "core/snowflake/generator.hpp"

namespace timeid::snowflake {

/// How far past an id a reservation reaches. The most is what a crash may have to wait out.
inline constexpr milliseconds kLeastLead{1000};
inline constexpr milliseconds kMostLead{8000};

/// It is renewed halfway, and that half must last even if the renewal takes twice as long.
constexpr milliseconds lead_for(milliseconds last_flush) noexcept {
    return std::clamp(4 * last_flush, kLeastLead, kMostLead);
}

constexpr Instant renewal_time(Instant reserved, milliseconds lead) noexcept {
    return reserved - lead / 2;
}

/// Stored as `milliseconds since the epoch << 22 | tag`. A new database holds zero.
struct Fence {
    static constexpr int kTagBits = 22;
    static constexpr std::uint32_t kMaxTag = (1U << kTagBits) - 1;

    Instant reserved = kEpoch;
    std::uint32_t tag = 0;  ///< names the GeneratorState that wrote it

    static constexpr Fence unpack(std::int64_t stored) noexcept {
        return {kEpoch + milliseconds{stored >> kTagBits},
                static_cast<std::uint32_t>(stored) & kMaxTag};
    }
    constexpr std::int64_t pack() const noexcept {
        return (reserved - kEpoch).count() << kTagBits | tag;
    }

    /// The fence to have for an id at `time`; this one, until it is due for renewal.
    constexpr Fence covering(Instant time, milliseconds lead = kLeastLead) const noexcept {
        return time < renewal_time(reserved, lead) ? *this : Fence{time + lead, tag};
    }

    friend constexpr bool operator==(const Fence&, const Fence&) = default;
};

struct Adoption {
    TimeidAdoptionStatus status = TIMEID_FENCE_ALREADY_OURS;
    Fence fence;
    milliseconds ahead{0};
};

struct ClockReset {
    Instant abandoned;
    Fence fence;  ///< to be stored
};

/// All that a server remembers from one start of its shared memory to the next.
class GeneratorState {
  public:
    Generator generator;

    /// Decides on a stored fence. One with another tag covers ids that `generator` never saw.
    /// `random` seeds the tag if there is none yet. `promised` is what the fence is known to have
    /// reserved since this state began, which an overwrite must not take back.
    Adoption adopt(Fence stored, Instant now, milliseconds max_skew, bool has_waited,
                   std::uint64_t random, Instant promised = {}) noexcept;

    /// False for a fence that must be adopted first: another's, or an older one of ours.
    bool is_intact(Fence stored, Instant promised = {}) const noexcept {
        return stored.tag != 0 && stored.tag == tag_.load() && stored.reserved >= promised;
    }

    /// Gives up the times that are too far ahead to wait for; empty if there are none.
    std::optional<ClockReset> reset_clock(Fence stored, Instant now, milliseconds max_skew,
                                          std::uint64_t random) noexcept;

    /// Changes when a fence may have moved back, which voids the copies that backends keep.
    std::uint32_t resets() const noexcept { return resets_.load(); }

  private:
    std::uint32_t tag(Fence stored, std::uint64_t random) noexcept;

    std::atomic<std::uint32_t> tag_{0};
    std::atomic<std::uint32_t> resets_{0};
};

}  // namespace timeid::snowflake
