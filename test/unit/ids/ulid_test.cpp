#include "core/ids/ulid.hpp"

#include "support.hpp"

namespace timeid {

std::string ulid_of(Uuid id) {
    std::array<char, TIMEID_ULID_DIGITS> code{};
    ulid::encode(id, code);
    return {code.data(), code.size()};
}

TEST(Ulid, ComesBackAndSortsLikeItsUuid) {
    Random random{1};
    for (int round = 0; round < 20'000; ++round) {
        const Uuid a{random.number(128)};
        const Uuid b{random.number(128)};
        ASSERT_EQ(*ulid::decode(ulid_of(a)), a);
        ASSERT_EQ(ulid_of(a) < ulid_of(b), a.bits < b.bits);
    }
}

TEST(TypeId, ComesBackWithAnyPrefix) {
    Random random{2};
    for (const std::string& prefix :
         {std::string{}, std::string{"a"}, std::string{"a__b_c"}, std::string(63, 'z')}) {
        const Uuid id{random.number(128)};
        std::string code(prefix.size() + 27, '?');
        code.resize(type_id::encode({prefix, id}, code.data()));
        EXPECT_EQ(type_id::decode(code)->prefix, prefix);
        EXPECT_EQ(type_id::decode(code)->id, id);
    }
}

}  // namespace timeid
