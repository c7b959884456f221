#include "core/ids/uuidv7.hpp"

#include "support.hpp"

namespace timeid::uuidv7 {

TEST(Uuid, PayloadSurvivesVersionAndVariant) {
    Random random{1};
    for (int round = 0; round < 10'000; ++round) {
        const uint128 payload = random.number(Uuid::kPayloadBits);
        const int version = random.below(16);
        const Uuid id = Uuid::with_payload(version, payload);
        ASSERT_TRUE(id.payload() == payload);
        ASSERT_EQ(id.version(), version);
    }
}

TEST(Uuidv7, FreshIdHoldsMillisecondFractionAndRandomBits) {
    Generator generator;
    EXPECT_EQ(generator.next(kSomeTime + 500us, 0xFFFF'0000'1234'5678),
              uuid_of(0x01946983'4c40'7800, 0xBFFF'0000'1234'5678));
}

TEST(Uuidv7, StalledClockStepsByARandomAmount) {
    Generator generator;
    const Uuid first = generator.next(kSomeTime, std::uint64_t{1} << 60).value();
    EXPECT_TRUE(generator.next(kSomeTime, 41).value().payload() == first.payload() + 42);
}

TEST(Uuidv7, StepCarriesPastVariantAndVersion) {
    Generator generator;
    ASSERT_EQ(generator.next(kSomeTime + 999'999ns, UINT64_MAX), make(kSomeTime, ~uint128{0}));
    EXPECT_EQ(generator.next(kSomeTime, 0), make(kSomeTime + 1ms, 0));
}

TEST(Uuidv7, RisesThroughAnyClockHistory) {
    Random random{2};
    Generator generator;
    ClockReading now = kSomeTime;
    Uuid previous;
    for (int round = 0; round < 200'000; ++round) {
        if (random.below(1000) == 0) {
            now += milliseconds{random.below(2000) - 1000};
        } else if (random.below(2) == 0) {
            now += nanoseconds{random.below(100'000)};
        }
        const Uuid id = generator.next(now, random.word()).value();
        ASSERT_TRUE(id.bits > previous.bits) << "round " << round;
        ASSERT_GE(time_of(id), to_instant(now));
        previous = id;
    }
}

TEST(Uuidv7, RefusesTimesItCannotHold) {
    EXPECT_FALSE(Generator{}.next(kFirstInstant - 1ns, 0));
    EXPECT_FALSE(make(kFirstInstant - 1ms, 0));
    EXPECT_FALSE(make(kLastInstant + 1ms, 0));
    EXPECT_FALSE(shift(make(kFirstInstant, 0).value(), -1us));
    EXPECT_FALSE(shift(make(kLastInstant, 0).value(), 1ms));
    EXPECT_FALSE(shift(make(kSomeTime, 0).value(), microseconds::max()));
}

TEST(Uuidv7, OrderedIdsHoldTheNumberWithItsSignFlipped) {
    // The variant's two bits stand between the number's top two and the rest.
    EXPECT_TRUE(ordered(kSomeTime, INT64_MIN) == uuid_of(0x01946983'4C407000, 0x80000000'00000000));
    EXPECT_TRUE(ordered(kSomeTime, -1) == uuid_of(0x01946983'4C407001, 0xBFFFFFFF'FFFFFFFF));
    EXPECT_TRUE(ordered(kSomeTime, 7) == uuid_of(0x01946983'4C407002, 0x80000000'00000007));
    EXPECT_TRUE(ordered(kSomeTime, INT64_MAX) == uuid_of(0x01946983'4C407003, 0xBFFFFFFF'FFFFFFFF));
}

TEST(Uuidv7, IdOnASnowflakeHasItsTimeItsPartsAndItsOrder) {
    // 101 1111111111 0000000001, of which the variant's bits come after the twelfth.
    const std::int64_t id = snowflake::pack({unix_ms(kSomeTime), 5, 1023, 1}).value();
    EXPECT_TRUE(from_snowflake(id, 0) == uuid_of(0x01946983'4C407BFF, 0xA0080000'00000000));
    EXPECT_TRUE(from_snowflake(id, UINT64_MAX) ==
                uuid_of(0x01946983'4C407BFF, 0xA00FFFFF'FFFFFFFF));

    Random random{4};
    for (int round = 0; round < 10'000; ++round) {
        const auto earlier = static_cast<std::int64_t>(random.number(62));
        ASSERT_TRUE(from_snowflake(earlier, UINT64_MAX).bits < from_snowflake(earlier + 1, 0).bits);
    }
}

TEST(Uuidv7, ShiftKeepsOrder) {
    Random random{3};
    for (int round = 0; round < 10'000; ++round) {
        const uint128 tail = random.number(kTailBits - 1);
        const microseconds distance{random.below(2'000'000) - 1'000'000};
        const Uuid earlier = shift(make(kSomeTime, tail).value(), distance).value();
        const Uuid later = shift(make(kSomeTime, tail + 1).value(), distance).value();
        ASSERT_TRUE(earlier.bits < later.bits);
        ASSERT_LE(abs(time_of(earlier).value() - (kSomeTime + distance)), 1ms);
    }
}

}  // namespace timeid::uuidv7
