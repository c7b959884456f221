#include "core/ids/base62.hpp"

#include <array>

#include "core/ids/base62_big.hpp"
#include "support.hpp"

namespace timeid::base62 {

/// The schoolbook method, to hold the tuned ones against.
std::string slow_code(uint128 value, std::size_t min_width) {
    std::string code;
    for (; value != 0 || code.size() < std::max<std::size_t>(min_width, 1); value /= 62) {
        const int digit = static_cast<int>(value % 62);
        code.insert(0, 1, static_cast<char>(digit + (digit < 10 ? '0' : digit < 36 ? 55 : 61)));
    }
    return code;
}

std::string bigint_code(std::uint64_t value, std::size_t min_width) {
    std::string code(std::max<std::size_t>(min_width, TIMEID_BASE62_BIGINT_DIGITS), '?');
    code.resize(encode(value, min_width, code.data()));
    return code;
}

TEST(Base62, BigintsMatchTheSchoolbookAndComeBack) {
    Random random{1};
    for (int round = 0; round < 50'000; ++round) {
        const auto value = static_cast<std::int64_t>(random.number(63));
        const auto width = static_cast<std::size_t>(random.below(30));
        const std::string code = bigint_code(value, width);
        ASSERT_EQ(code, slow_code(value, width));
        ASSERT_EQ(*decode(code), value);
    }
}

TEST(Base62, CodesOfOneWidthSortLikeTheirValues) {
    Random random{2};
    for (int round = 0; round < 50'000; ++round) {
        const auto a = static_cast<std::uint64_t>(random.number(63));
        const auto b = static_cast<std::uint64_t>(random.number(63));
        ASSERT_EQ(bigint_code(a, 11) < bigint_code(b, 11), a < b);
    }
}

TEST(Base62, BigintRangeEndsExactly) {
    for (uint128 value = INT64_MAX - 200; value < uint128{INT64_MAX} + 200; ++value) {
        ASSERT_EQ(decode(slow_code(value, 1)).outcome().status,
                  value <= INT64_MAX ? TIMEID_OK : TIMEID_OUT_OF_RANGE);
    }
    // 2^64 + 5 must not wrap to 5.
    EXPECT_EQ(decode(slow_code((uint128{1} << 64) + 5, 1)).outcome().status, TIMEID_OUT_OF_RANGE);
}

TEST(Base62, EveryForeignByteIsFoundAtEveryPosition) {
    for (int byte = 0; byte < 256; ++byte) {
        for (std::uint32_t offset = 0; offset < 11 && std::isalnum(byte) == 0; ++offset) {
            std::string code(11, '1');
            code[offset] = static_cast<char>(byte);
            const TimeidOutcome outcome = decode(code).outcome();
            ASSERT_EQ(outcome.status, TIMEID_BAD_CHARACTER);
            ASSERT_EQ(outcome.offset, offset);
        }
    }
}

TEST(Base62, UuidsMatchTheSchoolbookAndComeBack) {
    Random random{3};
    for (int round = 0; round < 20'000; ++round) {
        const Uuid id{random.number(128)};
        std::array<char, TIMEID_BASE62_UUID_DIGITS> code{};
        encode_uuid(id, code);
        ASSERT_EQ(std::string(code.data(), code.size()), slow_code(id.bits, 22));
        ASSERT_EQ(*decode_uuid(slow_code(id.bits, 1)), id);
    }
    EXPECT_EQ(decode_uuid(std::string(22, 'z')).outcome().status, TIMEID_OUT_OF_RANGE);
}

TEST(Base62, BytesAndDecimalsComeBackAndAgree) {
    Random random{4};
    for (int round = 0; round < 2000; ++round) {
        const std::string zeros(random.below(3), '\0');
        const std::string number = '\1' + random.bytes(random.below(100));
        const std::string code = *encode_bytes(zeros + number);
        ASSERT_EQ(*decode_bytes(code), zeros + number);
        ASSERT_EQ(*encode_decimal(*decode_decimal(code)), code.substr(zeros.size()));
    }
    EXPECT_EQ(*encode_decimal("010"), "A");
}

TEST(Base62, FixedWidthIsThatOfTheGreatestValue) {
    for (std::size_t size = 1; size <= 1024; ++size) {
        const std::string greatest = *encode_bytes(std::string(size, '\xFF'));
        ASSERT_EQ(*encode_fixed_width(std::string(size, '\0')), std::string(greatest.size(), '0'));
    }
}

TEST(Base62, LimitsAreWhatTheLargestValueNeeds) {
    const std::string code = *encode_bytes(std::string(TIMEID_BASE62_MAX_BYTES, '\xFF'));
    EXPECT_EQ(code.size(), TIMEID_BASE62_MAX_DIGITS);
    EXPECT_EQ(decode_decimal(code)->size(), TIMEID_BASE62_MAX_DECIMAL_DIGITS);
}

}  // namespace timeid::base62
