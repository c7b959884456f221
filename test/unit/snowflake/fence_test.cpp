#include "core/snowflake/fence.hpp"

#include <memory>
#include <thread>

#include "support.hpp"

namespace timeid::snowflake {

constexpr TimeidSettings kOneWorker{
    .region_id = 0, .worker_id = 9, .worker_count = 1, .max_skew_ms = 1000};

Claim claim_with(GeneratorState& state, Instant now, const TimeidSettings& settings = kOneWorker) {
    return state.generator.claim(settings, [now] { return ClockReading{now}; });
}

TEST(Fence, StoredFormIsTimeThenTag) {
    const Fence fence{kEpoch + 5ms, 3};
    EXPECT_EQ(fence.pack(), (5 << 22) + 3);
    EXPECT_EQ(Fence::unpack(fence.pack()), fence);
    const Fence last = Fence{kEpoch, Fence::kMaxTag}.covering(kLastInstant);
    EXPECT_EQ(Fence::unpack(last.pack()), last);
}

TEST(Fence, LeadFollowsTheDiskUpToItsCap) {
    EXPECT_EQ(lead_for(0ms), 1s);
    EXPECT_EQ(lead_for(250ms), 1s);
    EXPECT_EQ(lead_for(1200ms), 4800ms);
    EXPECT_EQ(lead_for(1min), 8s);
}

TEST(Fence, IsRenewedHalfwayAndNeverLowered) {
    const Fence fence{kSomeTime, 3};
    EXPECT_EQ(fence.covering(kSomeTime - 501ms), fence);
    EXPECT_EQ(fence.covering(kSomeTime - 500ms), (Fence{kSomeTime + 500ms, 3}));
    EXPECT_EQ(fence.covering(kSomeTime - 2s, 4s), (Fence{kSomeTime + 2s, 3}));
    EXPECT_EQ(fence.covering(kSomeTime - 7s), fence);
    EXPECT_EQ(fence.covering(kSomeTime), (Fence{kSomeTime + 1s, 3}));
}

TEST(Fence, ForeignReservationIsWaitedOutAndBecomesTheFloor) {
    GeneratorState state;
    const Fence foreign{kSomeTime + 2s, 77};
    EXPECT_EQ(state.adopt(foreign, kSomeTime - 7001ms, 1s, false, 1).status,
              TIMEID_FENCE_TOO_FAR_AHEAD);
    EXPECT_EQ(state.adopt(foreign, kSomeTime, 1s, false, 1).status, TIMEID_FENCE_WAIT);
    EXPECT_EQ(state.adopt(foreign, kSomeTime, 1s, true, 1).status, TIMEID_FENCE_TOO_FAR_AHEAD);
    EXPECT_EQ(state.generator.latest(), kEpoch);

    const Adoption adopted = state.adopt(foreign, kSomeTime + 1s, 1s, true, 1);
    EXPECT_TRUE(state.is_intact(adopted.fence));
    EXPECT_EQ(adopted.fence.reserved, foreign.reserved);
    EXPECT_EQ(claim_with(state, kSomeTime + 1s).time, foreign.reserved);
}

TEST(Fence, OverwriteWithAnOlderValueTakesNoPromiseBack) {
    GeneratorState state;
    const Fence ours = state.adopt({}, kSomeTime, 1s, false, 1).fence.covering(kSomeTime);
    for (const std::uint32_t tag : {0U, 77U, ours.tag}) {
        const Fence older{kSomeTime - 3s, tag};
        EXPECT_FALSE(state.is_intact(older, ours.reserved));
        EXPECT_EQ(state.adopt(older, kSomeTime, 1s, false, 1, ours.reserved).fence, ours);
    }
    EXPECT_TRUE(state.is_intact(ours, ours.reserved));
    // What was promised is no floor: nothing has to wait for it.
    EXPECT_EQ(claim_with(state, kSomeTime).time, kSomeTime);
}

TEST(Fence, UnluckyRandomTagStillDiffersFromThePredecessors) {
    for (const std::uint32_t tag : {1U, 77U, Fence::kMaxTag}) {
        GeneratorState state;
        const Adoption adoption = state.adopt({kSomeTime, tag}, kSomeTime, 1s, false, tag - 1);
        EXPECT_EQ(adoption.status, TIMEID_FENCE_ADOPTED);
        EXPECT_NE(adoption.fence.tag, tag);
        EXPECT_NE(adoption.fence.tag, 0U);
    }
}

TEST(Fence, RacingDatabasesAgreeOnOneTag) {
    GeneratorState state;
    Adoption first;
    Adoption second;
    {
        const std::jthread other{[&] {
            first = state.adopt({kSomeTime - 1s, 5}, kSomeTime, 1s, false, 100);
        }};
        second = state.adopt({kSomeTime - 2s, 6}, kSomeTime, 1s, false, 200);
    }
    EXPECT_EQ(first.fence.tag, second.fence.tag);
    EXPECT_EQ(state.generator.latest(), kSomeTime - 1s);
}

TEST(Fence, ResetAbandonsOnlyWhatIsTooFarAhead) {
    GeneratorState state;
    TimeidSettings other = kOneWorker;
    other.worker_id = 10;
    Fence fence = state.adopt({}, kSomeTime, 1s, false, 1).fence;
    const std::int64_t nearly_now = claim_with(state, kSomeTime + 1s, other).id;
    fence = fence.covering(kSomeTime + 1s);
    EXPECT_FALSE(state.reset_clock(fence, kSomeTime, 1s, 1));
    EXPECT_FALSE(state.reset_clock(fence.covering(kSomeTime, kMostLead), kSomeTime, 1s, 1));
    EXPECT_EQ(state.resets(), 0U);

    fence = fence.covering(claim_with(state, kSomeTime + 1h).time);
    const ClockReset reset = state.reset_clock(fence, kSomeTime, 1s, 1).value();
    EXPECT_EQ(reset.abandoned, kSomeTime + 1h);
    EXPECT_EQ(reset.fence.reserved, kSomeTime + 2s);
    EXPECT_EQ(state.resets(), 1U);
    EXPECT_EQ(claim_with(state, kSomeTime + 1ms).time, kSomeTime + 1ms);
    EXPECT_EQ(claim_with(state, kSomeTime, other).id, nearly_now + 1);
    EXPECT_EQ(state.generator.ids_generated(), 4U);

    // A second database's fence is still ahead, though the generator no longer is.
    EXPECT_EQ(state.reset_clock(fence, kSomeTime, 1s, 1).value().abandoned, kSomeTime + 1h);
}

TEST(Fence, IdsRiseThroughAnyHistoryOfCrashesAndClocks) {
    Random random{1};
    auto state = std::make_unique<GeneratorState>();
    Fence fence;
    Instant now = kSomeTime;
    std::int64_t previous = 0;
    int issued = 0;
    for (int round = 0; round < 200'000; ++round) {
        if (random.below(50) == 0) {
            state = std::make_unique<GeneratorState>();
        }
        if (random.below(10) == 0) {
            now += milliseconds{random.below(3000) - 1200};
        }
        const Adoption adoption = state->adopt(fence, now, 1s, random.below(2) == 0, random.word());
        fence = adoption.fence;
        if (!state->is_intact(fence)) {
            continue;
        }
        if (const Claim claim = claim_with(*state, now); claim.status == TIMEID_CLAIM_ISSUED) {
            fence = fence.covering(claim.time, lead_for(milliseconds{random.below(400)}));
            ASSERT_GT(claim.id, previous) << "round " << round;
            previous = claim.id;
            ++issued;
        }
    }
    EXPECT_GT(issued, 50'000);
}

}  // namespace timeid::snowflake
