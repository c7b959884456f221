#include "core/planner/estimate.hpp"

#include <array>
#include <limits>

#include "support.hpp"

namespace timeid::estimate {

constexpr double kAll = std::numeric_limits<double>::infinity();
constexpr std::array kTimed{100.0, 110.0, 110.0, 210.0, 310.0};

// Ten buckets, with one point among the UUIDv7s.
constexpr std::array kOneTimed{5000.0};
constexpr std::array kRandom{1e13, 2e13, 3e13, 4e13, 5e13, 6e13, 7e13, 8e13, 9e13, 10e13};
constexpr Histogram kMixed{kOneTimed, kRandom, 0, 9000};

TEST(Estimate, InterpolatesWithinABucket) {
    const Histogram histogram{kTimed, {}, 0, 1000};
    EXPECT_DOUBLE_EQ(timed_share(histogram, {-kAll, 100}), 0);
    EXPECT_DOUBLE_EQ(timed_share(histogram, {-kAll, 105}), 0.125);
    EXPECT_DOUBLE_EQ(timed_share(histogram, {105, 160}), 0.5);
    EXPECT_DOUBLE_EQ(timed_share(histogram, {160, 105}), 0);
    EXPECT_DOUBLE_EQ(timed_share(histogram, {-kAll, kAll}), 1);
    EXPECT_DOUBLE_EQ(timeless_share(histogram, {-kAll, kAll}), 0);
}

TEST(Estimate, SpreadsNewRowsUpToThePresent) {
    const Histogram histogram{kTimed, {}, 0.2, 410};
    EXPECT_DOUBLE_EQ(timed_share(histogram, {-kAll, 310}), 0.8);
    EXPECT_DOUBLE_EQ(timed_share(histogram, {360, kAll}), 0.1);
    EXPECT_DOUBLE_EQ(timed_share({kTimed, {}, 0.2, 300}, {-kAll, kAll}), 1);
}

TEST(Estimate, TellsRandomKeysFromTimedOnes) {
    EXPECT_NEAR(timeless_share(kMixed, {7000, kAll}), 1, 1e-6);
    EXPECT_NEAR(timeless_share(kMixed, {7000, 9000}), 0, 1e-6);
    EXPECT_DOUBLE_EQ(timed_share(kMixed, {7000, kAll}), 0.025);
    EXPECT_DOUBLE_EQ(timed_share(kMixed, {-kAll, 5000}), 0.05);
}

}  // namespace timeid::estimate
