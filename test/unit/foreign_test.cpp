#include "core/foreign.hpp"

#include "core/snowflake.hpp"
#include "support.hpp"

namespace timeid::foreign {

TEST(Layouts, NodeAndSequenceFillAllTheBitsBelowTheTime) {
    for (const Layout& layout : kLayouts) {
        const auto mask = [](BitField field) { return ((1 << field.width) - 1) << field.shift; };
        EXPECT_EQ(mask(layout.node) ^ mask(layout.sequence), (1 << layout.time_shift) - 1)
            << layout.name;
    }
}

TEST(Layouts, OurOwnRowAgreesWithTheGenerator) {
    Random random{1};
    for (int round = 0; round < 1000; ++round) {
        const auto id = static_cast<std::int64_t>(random.number(63));
        const TimeidSnowflakeParts ours = snowflake::unpack(id).value();
        const TimeidForeignParts parts = unpack(*find_layout("timeid"), id).value();
        ASSERT_EQ(parts.time, ours.time);
        ASSERT_EQ(parts.node, ours.region_id * 1024 + ours.worker_id);
        ASSERT_EQ(parts.sequence, ours.sequence);
    }
}

}  // namespace timeid::foreign
