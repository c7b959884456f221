#include "core/snowflake/generator.hpp"

#include <thread>
#include <vector>

#include "support.hpp"

namespace timeid::snowflake {

std::int64_t id_of(Instant time, int region, int worker, int sequence) {
    return pack({unix_ms(time), region, worker, sequence}).value();
}

class GeneratorTest : public testing::Test {
  protected:
    Claim claim_at(ClockReading now, Instant at_least = {}) {
        return generator.claim(
            settings, [now] { return now; }, at_least);
    }

    void fill_millisecond(Instant time) {
        while (claim_at(time).status == TIMEID_CLAIM_ISSUED) {
        }
    }

    Generator generator;
    TimeidSettings settings{
        .region_id = 3, .worker_id = 40, .worker_count = 2, .max_skew_ms = 1000};
};

TEST(Snowflake, PartsComeBack) {
    Random random{1};
    for (int round = 0; round < 10'000; ++round) {
        const auto id = static_cast<std::int64_t>(random.number(63));
        ASSERT_EQ(pack(unpack(id).value()), id);
    }
    EXPECT_EQ(pack({unix_ms(kSomeTime), 0, 42, 123}), 275731867238443131);
}

TEST_F(GeneratorTest, FillsEachWorkerInTurnAndThenReportsFull) {
    for (int count = 0; count < 2048; ++count) {
        ASSERT_EQ(claim_at(kSomeTime).id, id_of(kSomeTime, 3, 40 + count / 1024, count % 1024));
    }
    EXPECT_EQ(claim_at(kSomeTime).status, TIMEID_CLAIM_FULL);
    EXPECT_EQ(claim_at(kSomeTime + 1ms).id, id_of(kSomeTime + 1ms, 3, 40, 0));
    EXPECT_EQ(generator.ids_generated(), 2049U);
}

TEST_F(GeneratorTest, FrozenClockLendsMillisecondsUpToTheSkew) {
    fill_millisecond(kSomeTime);
    EXPECT_EQ(claim_at(kSomeTime, kSomeTime + 1ms).time, kSomeTime + 1ms);
    EXPECT_EQ(claim_at(kSomeTime, kSomeTime + 1001ms).status, TIMEID_CLAIM_CLOCK_BEHIND);
    EXPECT_EQ(until_next_millisecond(kSomeTime + 250us), 750us);
}

TEST_F(GeneratorTest, BackwardClockErrorLeavesTheSequenceAlone) {
    const std::int64_t before = claim_at(kSomeTime).id;
    EXPECT_EQ(claim_at(kSomeTime - 5s).status, TIMEID_CLAIM_CLOCK_BEHIND);
    EXPECT_EQ(claim_at(kSomeTime).id, before + 1);
    EXPECT_EQ(claim_at(kSomeTime - 1s).id, before + 2);

    settings.max_skew_ms = 0;
    EXPECT_EQ(claim_at(kSomeTime - 1ns).status, TIMEID_CLAIM_CLOCK_BEHIND);
}

TEST_F(GeneratorTest, ClaimBetweenWordAndClockIsNoSkew) {
    settings.max_skew_ms = 0;
    int readings = 0;
    const Claim claim = generator.claim(settings, [&] {
        if (readings++ > 0) {
            return ClockReading{kSomeTime + 1ms};
        }
        claim_at(kSomeTime + 1ms);
        return ClockReading{kSomeTime};
    });
    EXPECT_EQ(claim.id, id_of(kSomeTime + 1ms, 3, 40, 1));
}

TEST_F(GeneratorTest, OverlappingRangeThatIsAheadIsNeverWoundBack) {
    const TimeidSettings neighbour{
        .region_id = 3, .worker_id = 41, .worker_count = 1, .max_skew_ms = 1000};
    const auto later = [] { return ClockReading{kSomeTime + 5ms}; };
    const std::int64_t taken = generator.claim(neighbour, later).id;
    for (int count = 0; count < 1500; ++count) {
        ASSERT_EQ(claim_at(kSomeTime).status, TIMEID_CLAIM_ISSUED);
    }
    EXPECT_EQ(generator.claim(neighbour, later).id, taken + 1);
}

TEST_F(GeneratorTest, RefusesTimesOutsideTheLayout) {
    EXPECT_EQ(claim_at(kEpoch - 1ms).status, TIMEID_CLAIM_OUT_OF_RANGE);
    EXPECT_EQ(claim_at(kLastInstant + 1ms).status, TIMEID_CLAIM_OUT_OF_RANGE);
    EXPECT_GT(claim_at(kLastInstant).id, 0);
    EXPECT_EQ(claim_at(kEpoch - 1ms).status, TIMEID_CLAIM_CLOCK_BEHIND);
}

TEST_F(GeneratorTest, RisesThroughAnyClockHistory) {
    Random random{2};
    ClockReading now = kSomeTime;
    Instant at_least{};
    std::int64_t previous = 0;
    std::uint64_t issued = 0;
    for (int round = 0; round < 500'000; ++round) {
        if (random.below(3000) == 0) {
            now += microseconds{random.below(3'000'000) - 1'400'000};
        }
        const Claim claim = claim_at(now, at_least);
        at_least = claim.status == TIMEID_CLAIM_FULL ? claim.time + 1ms : Instant{};
        if (claim.status == TIMEID_CLAIM_ISSUED) {
            ASSERT_GT(claim.id, previous);
            ASSERT_LE(claim.time - to_instant(now), milliseconds{settings.max_skew_ms});
            previous = claim.id;
            ++issued;
        } else if (claim.status == TIMEID_CLAIM_CLOCK_BEHIND) {
            ASSERT_GE(instant(unpack(previous).value().time) - to_instant(now),
                      milliseconds{settings.max_skew_ms});
        }
    }
    EXPECT_GT(issued, 100'000U);
    EXPECT_EQ(generator.ids_generated(), issued);
}

TEST_F(GeneratorTest, LaneGivesWhatAClaimWouldOrNothing) {
    Random random{3};
    Generator twin;
    std::array<TimeidLane, 2> lanes{};
    ClockReading now = kSomeTime;
    const auto clock = [&] { return now; };
    int from_lanes = 0;
    for (int round = 0; round < 300'000; ++round) {
        if (random.below(1500) == 0) {
            now += microseconds{random.below(3000) - 1000};
        } else if (random.below(20'000) == 0) {
            generator.raise_floor(to_instant(now) + 1ms);
            twin.raise_floor(to_instant(now) + 1ms);
        }
        const Claim expected = twin.claim(settings, clock);
        TimeidLane& lane = lanes[random.below(2)];
        std::int64_t id = lane.is_open ? generator.claim_in_lane(lane, clock) : -1;
        from_lanes += static_cast<int>(id >= 0);
        if (id < 0) {
            const Claim claim = generator.claim(settings, clock);
            id = claim.id;
            lane = {claim.status == TIMEID_CLAIM_ISSUED,
                    settings.worker_id,
                    unpack(id).value().worker_id,
                    0,
                    unix_ms(claim.time),
                    id & ~std::int64_t{TIMEID_MAX_SEQUENCE}};
        }
        ASSERT_EQ(id, expected.id) << "round " << round;
    }
    EXPECT_GT(from_lanes, 50'000);
}

TEST_F(GeneratorTest, ThreadsGetDistinctIdsInRealTimeOrder) {
    constexpr int kIdsEach = 50'000;
    settings.max_skew_ms = 0;
    std::atomic<std::int64_t> readings{0};
    std::atomic<std::int64_t> last_returned{0};
    // 2500 readings a millisecond, so that both workers fill up.
    const auto clock = [&] { return ClockReading{kSomeTime + 400ns * readings++}; };

    std::array<std::vector<std::int64_t>, 4> ids;
    const auto work = [&](std::vector<std::int64_t>& mine) {
        while (mine.size() < kIdsEach) {
            const std::int64_t before = last_returned.load();
            const Claim claim = generator.claim(settings, clock);
            ASSERT_NE(claim.status, TIMEID_CLAIM_CLOCK_BEHIND);
            if (claim.status == TIMEID_CLAIM_ISSUED) {
                ASSERT_GT(claim.id, before);
                last_returned.store(claim.id);
                mine.push_back(claim.id);
            }
        }
    };
    {
        std::vector<std::jthread> threads;
        threads.reserve(ids.size());
        for (auto& mine : ids) {
            threads.emplace_back(work, std::ref(mine));
        }
        for (int poll = 0; poll < 200; ++poll) {
            const std::uint64_t earlier = generator.ids_generated();
            ASSERT_GE(generator.ids_generated(), earlier);
        }
    }

    std::vector<std::int64_t> all;
    for (const auto& mine : ids) {
        all.insert(all.end(), mine.begin(), mine.end());
    }
    std::ranges::sort(all);
    EXPECT_EQ(std::ranges::adjacent_find(all), all.end());
    EXPECT_EQ(generator.ids_generated(), ids.size() * kIdsEach);
}

}  // namespace timeid::snowflake
