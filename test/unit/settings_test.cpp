#include "core/settings.hpp"

#include "support.hpp"

namespace timeid::settings {

TEST(Settings, NumbersAreDecimal) {
    EXPECT_EQ(parse_number("42"), 42);
    EXPECT_EQ(parse_number(" 010\r\n"), 10);
    for (const char* text : {"", " ", "-1", "1.5", "0x10", "1 2", "pg-3", "4294967297"}) {
        EXPECT_FALSE(parse_number(text)) << text;
    }
}

TEST(Settings, OrdinalEndsAName) {
    EXPECT_EQ(parse_ordinal("pg-3"), 3);
    EXPECT_EQ(parse_ordinal("eu-1-postgres-12\n"), 12);
    for (const char* text : {"", "pg", "pg-", "-3", "0-15", "pg-3a", "pg3", "pg-99999999999"}) {
        EXPECT_FALSE(parse_ordinal(text)) << text;
    }
}

}  // namespace timeid::settings
