#include "core/planner/estimate.hpp"

#include <array>

#include "support.hpp"

namespace timeid::estimate {

constexpr std::array kHistogram{100.0, 110.0, 110.0, 210.0, 310.0};

TEST(Estimate, InterpolatesWithinABucket) {
    EXPECT_DOUBLE_EQ(share_below(kHistogram, 0, 1000, 100), 0);
    EXPECT_DOUBLE_EQ(share_below(kHistogram, 0, 1000, 105), 0.125);
    EXPECT_DOUBLE_EQ(share_below(kHistogram, 0, 1000, 110), 0.25);
    EXPECT_DOUBLE_EQ(share_below(kHistogram, 0, 1000, 160), 0.625);
    EXPECT_DOUBLE_EQ(share_below(kHistogram, 0, 1000, 311), 1);
}

TEST(Estimate, SpreadsNewRowsUpToThePresent) {
    EXPECT_DOUBLE_EQ(share_below(kHistogram, 0.2, 410, 310), 0.8);
    EXPECT_DOUBLE_EQ(share_below(kHistogram, 0.2, 410, 360), 0.9);
    EXPECT_DOUBLE_EQ(share_below(kHistogram, 0.2, 410, 500), 1);
    EXPECT_DOUBLE_EQ(share_below(kHistogram, 0.2, 300, 210), 0.75);
}

}  // namespace timeid::estimate
