#include "bridge/generator.h"

#include "bridge/convert.hpp"
#include "core/fence.hpp"

using namespace timeid;
using namespace timeid::bridge;
using namespace timeid::snowflake;

struct TimeidLifetime : Lifetime {};

// Without preloading, this comes out of the slack that PostgreSQL 16 and older leave.
static_assert(sizeof(TimeidLifetime) < 10'000);

size_t core_lifetime_size() noexcept {
    return sizeof(TimeidLifetime);
}

void core_lifetime_init(TimeidLifetime* memory) noexcept {
    new (memory) TimeidLifetime{};
}

uint32_t core_lifetime_resets(const TimeidLifetime* lifetime) noexcept {
    return lifetime->resets();
}

TimeidClaimStatus core_generator_claim(TimeidLifetime* lifetime, const TimeidIdentity* identity,
                                       int max_skew_ms, int64_t at_least,
                                       TimeidClaim* out) noexcept {
    const Settings settings{identity->region_id, identity->worker_id, identity->worker_count,
                            milliseconds{max_skew_ms}};
    const Claim claim = lifetime->generator.claim(
        settings, [] { return read_clock(); }, instant(at_least));

    out->time = unix_ms(claim.time);
    switch (claim.status) {
        case Claim::Status::kIssued:
            out->id = claim.id;
            out->resets = lifetime->resets();
            return TIMEID_CLAIM_ISSUED;
        case Claim::Status::kFull:
            out->sleep_ns = until_next_millisecond(claim.now).count();
            return TIMEID_CLAIM_FULL;
        case Claim::Status::kClockBehind:
            out->ahead_ms = (claim.time - to_instant(claim.now)).count();
            return TIMEID_CLAIM_CLOCK_BEHIND;
        case Claim::Status::kOutOfRange:
            break;
    }
    return TIMEID_CLAIM_OUT_OF_RANGE;
}

void core_generator_raise_floor(TimeidLifetime* lifetime, int64_t time) noexcept {
    lifetime->generator.raise_floor(instant(time));
}

bool core_generator_has_used(const TimeidLifetime* lifetime, int worker_id,
                             int64_t since) noexcept {
    return lifetime->generator.has_used(worker_id, instant(since));
}

uint64_t core_generator_count(TimeidLifetime* lifetime) noexcept {
    return lifetime->generator.ids_generated();
}

TimeidAdoption core_fence_adopt(TimeidLifetime* lifetime, int64_t* fence, int max_skew_ms,
                                bool has_waited, uint64_t random, int64_t* ahead_ms) noexcept {
    const Adoption adoption = lifetime->adopt(Fence::unpack(*fence), to_instant(read_clock()),
                                              milliseconds{max_skew_ms}, has_waited, random);
    *fence = adoption.fence.pack();
    *ahead_ms = adoption.ahead.count();
    switch (adoption.status) {
        case Adoption::Status::kAlreadyOurs:
            return TIMEID_FENCE_ALREADY_OURS;
        case Adoption::Status::kAdopted:
            return TIMEID_FENCE_ADOPTED;
        case Adoption::Status::kWait:
            return TIMEID_FENCE_WAIT;
        case Adoption::Status::kTooFarAhead:
            break;
    }
    return TIMEID_FENCE_TOO_FAR_AHEAD;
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

TimeidStatus core_fence_reset_clock(TimeidLifetime* lifetime, int64_t* fence, int max_skew_ms,
                                    uint64_t random, int64_t* abandoned) noexcept {
    const Instant now = to_instant(read_clock());
    if (now < kEpoch || now > kLastInstant) {
        return TIMEID_OUT_OF_RANGE;
    }
    const auto reset =
        lifetime->reset_clock(Fence::unpack(*fence), now, milliseconds{max_skew_ms}, random);
    if (!reset) {
        return TIMEID_EMPTY;
    }
    *fence = reset->fence.pack();
    *abandoned = unix_ms(reset->abandoned);
    return TIMEID_OK;
}
