// The horizon: a millisecond below which every id that will ever commit is visible to a snapshot.
//
// Three things hold it back: transactions that have drawn an id and are still open, those that
// have ended but too late for the snapshot, and ids yet to be drawn. src/pg/snowflake/horizon.c
// tracks the first. This file has the memory of the second, and says how far the floor may rise for
// the third.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

#include "core/snowflake/fence.hpp"
#include "core/support/instant.hpp"
#include "core/support/types.h"

namespace timeid::horizon {

/// The latest transactions that drew ids and ended. The caller locks it, except for position().
class History {
  public:
    static constexpr std::uint64_t kSize = 1024;

    std::uint64_t position() const noexcept { return position_.load(); }

    /// `began_at` is what position() was at any time before that transaction ended.
    void add(const TimeidHolder& holder, std::uint64_t began_at) noexcept;

    /// Of those that are remembered, only the ones in `database` count.
    TimeidMissed missed(const TimeidSnapshot& snapshot, std::uint32_t database) const noexcept;

  private:
    struct Entry {
        TimeidHolder holder;
        std::uint64_t began_at;
    };

    std::atomic<std::uint64_t> position_{0};
    Instant earliest_forgotten_ = Instant::max();
    std::uint64_t greatest_forgotten_xid_ = 0;
    std::array<Entry, kSize> entries_{};
};

/// Raising the floor past the clock uses up skew, so all readers together may do it only half as
/// fast as a running clock earns it back.
class FloorLimit {
  public:
    /// The floor that passes the ids up to `last_used`, or as many as can be passed.
    Instant floor_for(Instant last_used, Instant now, milliseconds max_skew,
                      milliseconds uptime) noexcept;

  private:
    std::atomic<milliseconds> last_{milliseconds::min()};
};

/// After a step back of the clock, the horizon passes the latest ids only when the clock does.
/// Following a restart, only the fence tells of them.
constexpr milliseconds wait_for_clock(Instant last_used, Instant reserved, Instant now) noexcept {
    return std::max({last_used, reserved - snowflake::kMostLead, now}) - now;
}

}  // namespace timeid::horizon
