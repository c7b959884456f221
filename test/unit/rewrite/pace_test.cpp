#include "core/rewrite/pace.hpp"

#include "support.hpp"

namespace timeid::pace {

using std::chrono::seconds;

TEST(Pace, GoesOnThroughALongRoundThatGains) {
    TimeidPace pace = start(seconds{0});
    for (int second = 1; second <= 1000; ++second) {
        const TimeidRound round{1e9, 5e5 * second, second / 1000.0};
        EXPECT_FALSE(is_outrun(pace, round, seconds{second}));
    }
}

TEST(Pace, GivesUpWithinALongRoundThatLoses) {
    TimeidPace pace = start(seconds{0});
    EXPECT_FALSE(is_outrun(pace, {1e9, 6e7, 0.03}, seconds{30}));
    EXPECT_TRUE(is_outrun(pace, {1e9, 6.2e7, 0.031}, seconds{31}));
}

TEST(Pace, ABacklogThatSwingsIsNoGain) {
    TimeidPace pace = start(seconds{0});
    for (int second = 1; second <= 31; ++second) {
        const bool is_small = second % 2 == 1;
        const TimeidRound round{is_small ? 1e7 : 2e7, is_small ? 2e7 : 1e7, 1};
        EXPECT_EQ(is_outrun(pace, round, seconds{second}), second > 30);
    }
}

TEST(Pace, AGainRenewsThePatience) {
    TimeidPace pace = start(seconds{0});
    EXPECT_FALSE(is_outrun(pace, {100, 100, 1}, seconds{29}));
    EXPECT_FALSE(is_outrun(pace, {100, 50, 1}, seconds{30}));
    EXPECT_FALSE(is_outrun(pace, {50, 50, 1}, seconds{60}));
    EXPECT_TRUE(is_outrun(pace, {50, 50, 1}, seconds{61}));
}

}  // namespace timeid::pace
