#include "bridge/generator.h"

#include "bridge/convert.hpp"
#include "bridge/lifetime.hpp"

using namespace timeid;
using namespace timeid::bridge;
using namespace timeid::snowflake;

// Every release's library shares this memory with the others'.
static_assert(sizeof(TimeidLifetime) == 8224);

size_t core_lifetime_size() noexcept {
    return sizeof(TimeidLifetime);
}

void core_lifetime_init(TimeidLifetime* memory) noexcept {
    new (memory) TimeidLifetime{};
}

uint32_t core_lifetime_resets(const TimeidLifetime* lifetime) noexcept {
    return lifetime->resets();
}

TimeidClaimStatus core_generator_claim(TimeidLifetime* lifetime, const TimeidSettings* settings,
                                       int64_t at_least, TimeidClaim* out) noexcept {
    const Claim claim = lifetime->generator.claim(
        *settings, [] { return read_clock(); }, instant(at_least));

    out->time = unix_ms(claim.time);
    if (claim.status == TIMEID_CLAIM_ISSUED) {
        out->id = claim.id;
        out->resets = lifetime->resets();
    } else {
        out->sleep_ns = until_next_millisecond(claim.now).count();
        out->ahead_ms = (claim.time - to_instant(claim.now)).count();
    }
    return claim.status;
}

void core_generator_raise_floor(TimeidLifetime* lifetime, int64_t time) noexcept {
    lifetime->generator.raise_floor(instant(time));
}

uint64_t core_generator_count(TimeidLifetime* lifetime) noexcept {
    return lifetime->generator.ids_generated();
}

TimeidAdoptionStatus core_fence_adopt(TimeidLifetime* lifetime, int64_t* fence, int max_skew_ms,
                                      bool has_waited, uint64_t random,
                                      int64_t* ahead_ms) noexcept {
    const Adoption adoption = lifetime->adopt(Fence::unpack(*fence), to_instant(read_clock()),
                                              milliseconds{max_skew_ms}, has_waited, random);
    *fence = adoption.fence.pack();
    *ahead_ms = adoption.ahead.count();
    return adoption.status;
}

bool core_fence_is_ours(const TimeidLifetime* lifetime, int64_t fence) noexcept {
    return lifetime->wrote(Fence::unpack(fence));
}

int64_t core_fence_covering(int64_t fence, int64_t time) noexcept {
    return Fence::unpack(fence).covering(instant(time)).pack();
}

int64_t core_fence_reserved(int64_t fence) noexcept {
    return unix_ms(Fence::unpack(fence).reserved);
}

TimeidResetStatus core_fence_reset_clock(TimeidLifetime* lifetime, int64_t* fence, int max_skew_ms,
                                         uint64_t random, int64_t* abandoned) noexcept {
    const Instant now = to_instant(read_clock());
    if (now < kEpoch || now > kLastInstant) {
        return TIMEID_RESET_CLOCK_OUT_OF_RANGE;
    }
    const auto reset =
        lifetime->reset_clock(Fence::unpack(*fence), now, milliseconds{max_skew_ms}, random);
    if (!reset) {
        return TIMEID_NOTHING_TO_RESET;
    }
    *fence = reset->fence.pack();
    *abandoned = unix_ms(reset->abandoned);
    return TIMEID_RESET_DONE;
}
