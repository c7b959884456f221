#include "bridge/snowflake/generator.h"

#include "bridge/snowflake/state.hpp"
#include "bridge/support/convert.hpp"

using namespace timeid;
using namespace timeid::bridge;
using namespace timeid::snowflake;

// Every release's library shares this memory with the others'.
static_assert(sizeof(TimeidGeneratorState) == 8224);

size_t core_state_size() noexcept {
    return sizeof(TimeidGeneratorState);
}

void core_state_init(TimeidGeneratorState* memory) noexcept {
    new (memory) TimeidGeneratorState{};
}

uint32_t core_state_resets(const TimeidGeneratorState* state) noexcept {
    return state->resets();
}

TimeidClaimStatus core_generator_claim(TimeidGeneratorState* state, const TimeidSettings* settings,
                                       int64_t at_least, TimeidClaim* out) noexcept {
    const Claim claim = state->generator.claim(
        *settings, [] { return read_clock(); }, instant(at_least));

    out->time = unix_ms(claim.time);
    if (claim.status == TIMEID_CLAIM_ISSUED) {
        out->id = claim.id;
        out->resets = state->resets();
    } else {
        out->sleep_ns = until_next_millisecond(claim.now).count();
        out->ahead_ms = (claim.time - to_instant(claim.now)).count();
    }
    return claim.status;
}

void core_lane_open(TimeidLane* lane, const TimeidSettings* settings,
                    const TimeidClaim* claim) noexcept {
    const int worker = static_cast<int>(claim->id >> kWorkerShift & TIMEID_MAX_WORKER_ID);
    *lane = {true,          settings->worker_id, worker,
             claim->resets, claim->time,         claim->id & ~std::int64_t{TIMEID_MAX_SEQUENCE}};
}

int64_t core_lane_claim(TimeidGeneratorState* state, const TimeidLane* lane) noexcept {
    const std::int64_t id = state->generator.claim_in_lane(*lane, [] { return read_clock(); });
    return state->resets() == lane->resets ? id : -1;
}

int64_t core_generator_floor(const TimeidGeneratorState* state) noexcept {
    return unix_ms(state->generator.floor());
}

void core_generator_raise_floor(TimeidGeneratorState* state, int64_t time) noexcept {
    state->generator.raise_floor(instant(time));
}

uint64_t core_generator_count(TimeidGeneratorState* state) noexcept {
    return state->generator.ids_generated();
}

TimeidAdoptionStatus core_fence_adopt(TimeidGeneratorState* state, int64_t* fence, int64_t promised,
                                      int max_skew_ms, bool has_waited, uint64_t random,
                                      int64_t* ahead_ms) noexcept {
    const Adoption adoption =
        state->adopt(Fence::unpack(*fence), to_instant(read_clock()), milliseconds{max_skew_ms},
                     has_waited, random, instant(promised));
    *fence = adoption.fence.pack();
    *ahead_ms = adoption.ahead.count();
    return adoption.status;
}

bool core_fence_is_intact(const TimeidGeneratorState* state, int64_t fence,
                          int64_t promised) noexcept {
    return state->is_intact(Fence::unpack(fence), instant(promised));
}

int64_t core_fence_covering(int64_t fence, int64_t time, int64_t last_flush_ms) noexcept {
    return Fence::unpack(fence)
        .covering(instant(time), lead_for(milliseconds{last_flush_ms}))
        .pack();
}

int64_t core_fence_renewal_time(int64_t reserved, int64_t last_flush_ms) noexcept {
    return unix_ms(renewal_time(instant(reserved), lead_for(milliseconds{last_flush_ms})));
}

int64_t core_fence_reserved(int64_t fence) noexcept {
    return unix_ms(Fence::unpack(fence).reserved);
}

TimeidResetStatus core_fence_reset_clock(TimeidGeneratorState* state, int64_t* fence,
                                         int max_skew_ms, uint64_t random,
                                         int64_t* abandoned) noexcept {
    const Instant now = to_instant(read_clock());
    if (now < kEpoch || now > kLastInstant) {
        return TIMEID_RESET_CLOCK_OUT_OF_RANGE;
    }
    const auto reset =
        state->reset_clock(Fence::unpack(*fence), now, milliseconds{max_skew_ms}, random);
    if (!reset) {
        return TIMEID_NOTHING_TO_RESET;
    }
    *fence = reset->fence.pack();
    *abandoned = unix_ms(reset->abandoned);
    return TIMEID_RESET_DONE;
}
