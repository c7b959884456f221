#include "core/ids/foreign.hpp"

#include <string>
#include <tuple>

#include "core/snowflake/layout.hpp"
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
        const TimeidForeignParts parts = unpack(*parse_layout("timeid"), id).value();
        ASSERT_EQ(parts.time, ours.time);
        ASSERT_EQ(parts.node, ours.region_id * 1024 + ours.worker_id);
        ASSERT_EQ(parts.sequence, ours.sequence);
    }
}

TEST(Layouts, EpochIsReadAsPeopleWriteIt) {
    for (const std::string epoch :
         {"2020-01-01", " 2020-01-01 ", "2020-01-01Z", "2020-01-01 UTC", "2020-01-01T00:00",
          "1577836800000", "2020-01-01 00:00:00+00", "2020-01-01T00:00:00.000000Z",
          "2020-01-01 05:30+05:30", "2019-12-31T16:00:00 -0800", "2020-01-01+00:00"}) {
        EXPECT_EQ(parse_layout("Twitter @" + epoch)->epoch_unix_ms, 1'577'836'800'000) << epoch;
    }
    EXPECT_EQ(parse_layout("discord@2010-11-04 01:42:54.657")->epoch_unix_ms, 1'288'834'974'657);
    EXPECT_EQ(parse_layout("discord@1970-01-01 00:00:00.5")->epoch_unix_ms, 500);
    EXPECT_TRUE(parse_layout("discord@0"));
    for (const std::string epoch :
         {"", "now", "1577836800", "20200101", "1577836800000000", "-1", "2021-02-29", "01/02/2020",
          "2020-01-01 24:00", "2020-01-01 00:00:00.0001", "2020-01-01 00:00 PST", "2020-01-01+1",
          "2020-01-01Z@0", "20200101000000"}) {
        EXPECT_EQ(parse_layout("twitter@" + epoch).outcome().status, TIMEID_BAD_EPOCH) << epoch;
    }
}

TEST(Layouts, ConversionKeepsThePartsAndTheOrder) {
    Random random{2};
    for (const char* name : {"twitter", "discord", "instagram@2024-01-01", "pgedge", "timeid"}) {
        const Layout layout = *parse_layout(name);
        for (int round = 0; round < 1000; ++round) {
            constexpr std::int64_t kRegion = 7 << 20;
            const auto a = static_cast<std::int64_t>(random.number(62)) & ~kRegion;
            const auto b =
                (a ^ static_cast<std::int64_t>(random.number(1 + round % 40))) & ~kRegion;
            ASSERT_EQ(*convert(a, layout) <=> *convert(b, layout), a <=> b) << name;
            const TimeidSnowflakeParts ours = snowflake::unpack(a).value();
            const TimeidForeignParts theirs = unpack(layout, *convert(a, layout)).value();
            ASSERT_EQ(std::tie(theirs.time, theirs.node, theirs.sequence),
                      std::tie(ours.time, ours.worker_id, ours.sequence))
                << name;
        }
    }
}

}  // namespace timeid::foreign
