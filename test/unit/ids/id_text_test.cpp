#include "core/ids/id_text.hpp"

#include "support.hpp"

namespace timeid {

TEST(ParseId, ReadsDecimalsBack) {
    Random random{1};
    for (int round = 0; round < 10'000; ++round) {
        const auto id = static_cast<std::int64_t>(random.number(63));
        ASSERT_EQ(*parse_id(std::to_string(id)), AnyId{id});
    }
}

TEST(ParseId, PointsAtTheCharacterInTheOriginalText) {
    const std::pair<std::string_view, std::uint32_t> cases[] = {
        {"  urn:uuid:x", 11}, {"{0195", 0}, {"0195--2fa3", 5},
        {"019-52fa3", 3},     {"-abc", 0},  {"+", 0},
        {"12 34", 2},         {"{", 0},     {"01952fa33f1e7abcb12e1234567890ab-", 32},
    };
    for (const auto& [text, offset] : cases) {
        EXPECT_EQ(parse_id(text).outcome().status, TIMEID_BAD_CHARACTER) << text;
        EXPECT_EQ(parse_id(text).outcome().offset, offset) << text;
    }
}

TEST(ParseId, WantsExactlyThirtyTwoHexDigits) {
    for (const std::string& text : {std::string(31, 'a'), std::string(33, 'a'), std::string{"{}"},
                                    std::string{"urn:uuid:"}}) {
        EXPECT_EQ(parse_id(text).outcome().status, TIMEID_BAD_LENGTH) << text;
    }
}

TEST(IdText, KnowsWhatASpreadsheetHasRounded) {
    for (const char* text : {"7.9E+17", " 7,93091E+17\n", "7.930900297809930e17", "8E+017"}) {
        EXPECT_TRUE(is_rounded_number(text)) << text;
    }
    for (const char* text : {"", "E17", "7.9E", "7.9", "KMr09E17", "01952e3000700080"}) {
        EXPECT_FALSE(is_rounded_number(text)) << text;
    }
}

}  // namespace timeid
