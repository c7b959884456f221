#include "core/snowflake/horizon.hpp"

#include <memory>
#include <vector>

#include "support.hpp"

namespace timeid::horizon {

constexpr std::uint64_t kFirstXid = (std::uint64_t{1} << 32) - 500;

TEST(Horizon, HistoryGivesTheEarliestThatASnapshotMisses) {
    struct Open {
        TimeidHolder holder;
        std::uint64_t began_at;
    };
    Random random{1};
    const auto history = std::make_unique<History>();
    std::vector<Open> open;
    std::uint64_t next_xid = kFirstXid;
    std::uint64_t xmax = kFirstXid;
    int exact = 0;

    const auto step = [&]() -> std::optional<TimeidHolder> {
        if (open.empty() || (open.size() < 20 && random.below(2) == 0)) {
            const TimeidHolder holder{next_xid++, random.below(1'000'000),
                                      static_cast<std::uint32_t>(random.below(2))};
            open.push_back({holder, history->position()});
            return std::nullopt;
        }
        std::swap(open[random.below(static_cast<int>(open.size()))], open.back());
        const Open ended = open.back();
        open.pop_back();
        history->add(ended.holder, ended.began_at);
        xmax = std::max(xmax, ended.holder.xid + 1);
        return ended.holder;
    };

    for (int round = 0; round < 300; ++round) {
        std::vector<std::uint32_t> running;
        running.reserve(open.size());
        for (const Open& transaction : open) {
            running.push_back(static_cast<std::uint32_t>(transaction.holder.xid));
        }
        const TimeidSnapshot snapshot{xmax, running.data(), running.size()};

        const bool overflows = round % 10 == 9;
        Instant expected = Instant::max();
        for (int steps = overflows ? 3000 : random.below(300); steps > 0; --steps) {
            if (const auto ended = step(); ended && ended->database == 1) {
                expected = std::min(expected, instant(ended->since));
            }
        }
        const TimeidMissed missed = history->missed(snapshot, 1);
        const Instant found = instant(std::min(missed.remembered, missed.forgotten));
        ASSERT_TRUE(overflows ? found <= expected : found == expected) << "round " << round;
        exact += static_cast<int>(!overflows && found != Instant::max());
    }
    EXPECT_GT(exact, 200);
}

TEST(Horizon, MoreThanItRemembersMayEndTogether) {
    const auto history = std::make_unique<History>();
    for (std::uint64_t n = 0; n < 1100; ++n) {
        history->add({kFirstXid + n, 5, 1}, 0);
    }
    const TimeidMissed missed = history->missed({kFirstXid + 2000, nullptr, 0}, 1);
    EXPECT_EQ(missed.remembered, INT64_MAX);
    EXPECT_EQ(missed.forgotten, 5);
    EXPECT_EQ(missed.forgotten_below, kFirstXid + 1100 - History::kSize);
}

TEST(Horizon, WaitsForTheClockOnlyBehindIdsThatMayHaveBeenIssued) {
    EXPECT_EQ(wait_for_clock(kSomeTime - 1s, kSomeTime + 8s, kSomeTime), 0s);
    EXPECT_EQ(wait_for_clock(kSomeTime + 3s, kSomeTime + 4s, kSomeTime), 3s);
    EXPECT_EQ(wait_for_clock(Instant{}, kSomeTime + 60s, kSomeTime), 52s);
}

TEST(Horizon, FloorPassesTheClockOnlySlowlyAndWithinTheSkew) {
    FloorLimit floor_limit;
    EXPECT_EQ(floor_limit.floor_for(kSomeTime - 5ms, kSomeTime, 0ms, 100ms), kSomeTime - 4ms);
    EXPECT_EQ(floor_limit.floor_for(kSomeTime, kSomeTime, 0ms, 100ms), kSomeTime);
    EXPECT_EQ(floor_limit.floor_for(kSomeTime + 1s, kSomeTime, 1s, 100ms), kSomeTime);
    EXPECT_EQ(floor_limit.floor_for(kSomeTime + 9ms, kSomeTime, 1s, 100ms), kSomeTime + 10ms);
    EXPECT_EQ(floor_limit.floor_for(kSomeTime + 10ms, kSomeTime, 1s, 101ms), kSomeTime);
    EXPECT_EQ(floor_limit.floor_for(kSomeTime + 10ms, kSomeTime, 1s, 102ms), kSomeTime + 11ms);
}

}  // namespace timeid::horizon
