#include "core/snowflake/identity.hpp"

#include <tuple>
#include <vector>

#include "support.hpp"

namespace timeid::identity {

TEST(Identity, NumbersAreDecimal) {
    EXPECT_EQ(parse_number("42"), 42);
    EXPECT_EQ(parse_number(" 010\r\n"), 10);
    for (const char* text : {"", " ", "-1", "1.5", "0x10", "1 2", "pg-3", "4294967297"}) {
        EXPECT_FALSE(parse_number(text)) << text;
    }
}

TEST(Identity, OrdinalEndsAName) {
    EXPECT_EQ(parse_ordinal("pg-3"), 3);
    EXPECT_EQ(parse_ordinal("eu-1-postgres-12\n"), 12);
    for (const char* text : {"", "pg", "pg-", "-3", "0-15", "pg-3a", "pg3", "pg-99999999999"}) {
        EXPECT_FALSE(parse_ordinal(text)) << text;
    }
}

// 1000 + 317 + 149 * 5432 is 810685, which leaves 189 when divided by 512.
constexpr TimeidOrigin kOrigin{1000, 1, 5432};
constexpr int kDefaultWorker = 256 + 189;

TEST(Identity, DefaultWorkersFitAndKeepToTheMiddle) {
    for (std::uint64_t machine = 0; machine < 512; ++machine) {
        for (int count = 1; count <= 1024; ++count) {
            const int first = default_worker({machine, 1, 5432}, count);
            ASSERT_GE(first, count <= 512 ? 256 : 0);
            ASSERT_LE(first + count, count <= 512 ? 768 : 1024);
        }
    }
}

TEST(Identity, NearbyTimelinesAndPortsNeverShareTheDefaultWorker) {
    WorkerSet by_timeline;
    WorkerSet by_port;
    for (std::uint16_t step = 0; step < 512; ++step) {
        by_timeline.set(default_worker({UINT64_MAX - 7, 1U + step, 5432}, 1));
        by_port.set(default_worker({UINT64_MAX - 7, 1, 5432 + step}, 1));
    }
    EXPECT_EQ(by_timeline.count(), 512U);
    EXPECT_EQ(by_port.count(), 512U);
}

TimeidIdentity resolved(const char* worker_id, const char* count, const char* variable,
                        const char* region_id = nullptr, const char* region_variable = nullptr) {
    return resolve({region_id, worker_id, count, region_variable, variable}, kOrigin);
}

TEST(Identity, SettingComesBeforeVariableAndVariableBeforeDefault) {
    const auto summary = [](const TimeidIdentity& identity) {
        EXPECT_EQ(identity.status, TIMEID_IDENTITY_OK);
        return std::tuple{identity.source, identity.region_id, identity.worker_id};
    };
    EXPECT_EQ(summary(resolved("7", nullptr, "bad", "2", "bad")),
              std::tuple(TIMEID_WORKER_FROM_SETTING, 2, 7));
    EXPECT_EQ(summary(resolved(nullptr, "16", "pg-63", nullptr, "3")),
              std::tuple(TIMEID_WORKER_FROM_ENVIRONMENT, 3, 1008));
    EXPECT_EQ(summary(resolved(nullptr, "16", "63")),
              std::tuple(TIMEID_WORKER_FROM_ENVIRONMENT, 0, 63));
    EXPECT_EQ(summary(resolved(nullptr, nullptr, nullptr)),
              std::tuple(TIMEID_WORKER_BY_DEFAULT, 0, kDefaultWorker));
}

TEST(Identity, BadTextNeverMeansTheDefault) {
    EXPECT_EQ(resolved("1", "0", nullptr).status, TIMEID_BAD_WORKER_COUNT);
    EXPECT_EQ(resolved("1024", nullptr, "1").status, TIMEID_BAD_WORKER_ID);
    EXPECT_EQ(resolved(nullptr, nullptr, "").status, TIMEID_BAD_WORKER_VARIABLE);
    EXPECT_EQ(resolved("1023", "2", nullptr).status, TIMEID_WORKERS_RUN_OUT);
    EXPECT_EQ(resolved(nullptr, "2", "pg-2147483647").worker_id, 4294967294);
    EXPECT_EQ(resolved("1", nullptr, nullptr, "8", "1").status, TIMEID_BAD_REGION_ID);
    EXPECT_EQ(resolved("1", nullptr, nullptr, nullptr, "eu").status, TIMEID_BAD_REGION_VARIABLE);
}

std::vector<int> possible(int own, const char* variable,
                          const std::vector<TimeidStoredSetting>& stored) {
    const WorkerSet workers = possible_workers({0, own, 1, 0}, variable, kOrigin, stored);
    std::vector<int> ids;
    for (int id = 0; id <= TIMEID_MAX_WORKER_ID; ++id) {
        if (workers[id]) {
            ids.push_back(id);
        }
    }
    return ids;
}

TEST(Identity, AnotherRolesCountMovesAPodsRange) {
    EXPECT_EQ(possible(9, "pg-9", {{0, 5, true, "2"}}), (std::vector{9, 10, 18, 19}));
}

TEST(Identity, CountAppliesOnlyToFirstIdsThatItCanMeet) {
    const TimeidStoredSetting in_file{0, 0, false, "50"};
    EXPECT_EQ(possible(50, nullptr,
                       {in_file, {1, 0, false, "10"}, {2, 0, false, "20"}, {1, 0, true, "2"}}),
              (std::vector{10, 11, 20, 50, 51}));
    EXPECT_EQ(possible(50, nullptr, {in_file, {0, 7, false, "1023"}, {1, 0, true, "2"}}),
              (std::vector{50, 51, 1023}));
    EXPECT_EQ(possible(50, nullptr, {in_file, {0, 0, true, "many"}}), std::vector{50});
}

TEST(Identity, DefaultWorkerIsTheServersUnlessEveryoneIsGivenAnother) {
    EXPECT_EQ(possible(9, nullptr, {{0, 5, false, "9"}}), (std::vector{9, kDefaultWorker}));
    EXPECT_EQ(possible(9, nullptr, {{0, 0, false, "9"}}), std::vector{9});
}

}  // namespace timeid::identity
