#include "core/snowflake/fence.hpp"

#include <algorithm>

namespace timeid::snowflake {

// Chosen on meeting the first fence, so that it is certain to differ from that one's.
std::uint32_t GeneratorState::tag(Fence stored, std::uint64_t random) noexcept {
    std::uint32_t candidate = 1 + static_cast<std::uint32_t>(random % Fence::kMaxTag);
    if (candidate == stored.tag) {
        candidate = 1 + candidate % Fence::kMaxTag;
    }
    std::uint32_t chosen = 0;
    return tag_.compare_exchange_strong(chosen, candidate) ? candidate : chosen;
}

Adoption GeneratorState::adopt(Fence stored, Instant now, milliseconds max_skew, bool has_waited,
                               std::uint64_t random, Instant promised) noexcept {
    const Fence ours{std::max(stored.reserved, promised), tag(stored, random)};
    if (stored.tag == ours.tag) {
        return {TIMEID_FENCE_ALREADY_OURS, ours};
    }

    const milliseconds ahead = stored.reserved - now;
    if (stored.reserved > kEpoch && ahead > milliseconds{0}) {
        if (ahead > (has_waited ? max_skew : kMostLead + max_skew)) {
            return {TIMEID_FENCE_TOO_FAR_AHEAD, stored, ahead};
        }
        if (!has_waited) {
            return {TIMEID_FENCE_WAIT, stored, std::min(ahead, kMostLead)};
        }
    }

    // Before the tag is stored: whoever reads our tag goes on to claim without looking further.
    generator.raise_floor(stored.reserved);
    return {TIMEID_FENCE_ADOPTED, ours};
}

std::optional<ClockReset> GeneratorState::reset_clock(Fence stored, Instant now,
                                                      milliseconds max_skew,
                                                      std::uint64_t random) noexcept {
    const Instant limit = now + max_skew;
    // One that adopt() would wait out may be the honest lead of a slow disk.
    const bool is_fence_too_far = stored.reserved - kMostLead > limit;
    if (!is_fence_too_far && generator.latest() <= limit) {
        return std::nullopt;
    }
    const Instant abandoned =
        std::max(generator.latest(), is_fence_too_far ? stored.reserved - kLeastLead : kEpoch);

    resets_.fetch_add(1);
    generator.rewind(limit, now + milliseconds{1});
    if (!is_fence_too_far) {
        return ClockReset{abandoned, stored};
    }
    // Other workers may be ahead by no more than the skew. Their ids stay covered.
    return ClockReset{abandoned, {generator.latest() + kLeastLead, tag(stored, random)}};
}

}  // namespace timeid::snowflake
