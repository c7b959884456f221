#include "core/snowflake/leases.hpp"

#include <array>

#include "support.hpp"

namespace timeid::leases {

constexpr std::int64_t kNow = 50'000'000;

TEST(Leases, ChoiceSkipsTheServersIdsAndThoseThatEndedWithinTheSkew) {
    std::array<TimeidLease, Table::extent> table{};
    identity::WorkerSet server;
    server.set(1023);
    table[1022] = {true, true, kNow + 1};
    table[1021] = {true, false, kNow - 1'000'000};
    table[1020] = {true, false, kNow - 1'000'001};

    EXPECT_EQ(choose(table, server, 1023, kNow, 1s), 1020);
    EXPECT_EQ(choose(table, server, 1023, kNow, 0s), 1021);
    EXPECT_EQ(choose(table, server, 1019, kNow, 1s), 1019);
    EXPECT_FALSE(choose(table, server, -1, kNow, 1s));
    EXPECT_FALSE(choose(table, server.set(), 1023, kNow, 1s));
}

TEST(Leases, OnlyItsHolderHoldsOneAndOnlyUntilItExpires) {
    EXPECT_TRUE(is_held({true, true, kNow + 1}, kNow));
    EXPECT_FALSE(is_held({true, true, kNow}, kNow));
    EXPECT_FALSE(is_held({true, false, kNow + 1}, kNow));
}

}  // namespace timeid::leases
