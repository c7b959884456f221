#include "core/snowflake/horizon.hpp"

#include <algorithm>
#include <span>

namespace timeid::horizon {
namespace {

bool sees(const TimeidSnapshot& snapshot, std::uint64_t xid) noexcept {
    const std::span running{snapshot.running, snapshot.running_count};
    return xid < snapshot.xmax &&
           std::ranges::find(running, static_cast<std::uint32_t>(xid)) == running.end();
}

}  // namespace

void History::add(const TimeidHolder& holder, std::uint64_t began_at) noexcept {
    Entry& entry = entries_[position() % kSize];
    if (position() >= kSize) {
        earliest_forgotten_ = std::min(earliest_forgotten_, instant(entry.holder.since));
        greatest_forgotten_xid_ = std::max(greatest_forgotten_xid_, entry.holder.xid);
    }
    entry = {holder, began_at};
    position_.store(position() + 1);
}

TimeidMissed History::missed(const TimeidSnapshot& snapshot,
                             std::uint32_t database) const noexcept {
    const std::uint64_t oldest = position() - std::min(position(), kSize);
    Instant earliest = Instant::max();
    // A snapshot that sees a transaction sees all that had ended before it.
    std::uint64_t all_seen_below = 0;
    for (std::uint64_t place = position(); place > all_seen_below; --place) {
        if (place == oldest) {
            return {unix_ms(earliest), unix_ms(earliest_forgotten_), greatest_forgotten_xid_ + 1};
        }
        const Entry& entry = entries_[(place - 1) % kSize];
        if (sees(snapshot, entry.holder.xid)) {
            all_seen_below = std::max(all_seen_below, entry.began_at);
        } else if (entry.holder.database == database) {
            earliest = std::min(earliest, instant(entry.holder.since));
        }
    }
    return {unix_ms(earliest), unix_ms(Instant::max()), 0};
}

Instant FloorLimit::floor_for(Instant last_used, Instant now, milliseconds max_skew,
                              milliseconds uptime) noexcept {
    const Instant wanted = last_used + milliseconds{1};
    if (wanted <= now) {
        return wanted;
    }
    milliseconds last = last_.load();
    const bool may_pass_clock = wanted <= now + max_skew && last <= uptime - milliseconds{2} &&
                                last_.compare_exchange_strong(last, uptime);
    return may_pass_clock ? wanted : now;
}

}  // namespace timeid::horizon
