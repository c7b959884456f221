#include "core/ids/ff1.hpp"

#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>
#include <vector>

#include "core/support/result.hpp"
#include "support.hpp"

namespace timeid {

uint128 from_digits(const std::string& digits, int radix) {
    uint128 number = 0;
    for (const char digit : digits) {
        number = number * radix + std::stoi(std::string{digit}, nullptr, radix);
    }
    return number;
}

TEST(Ff1, AgreesWithNistSamples) {
    const char* const given = std::getenv("TIMEID_VECTORS");
    const std::string folder = given != nullptr ? given : TIMEID_VECTORS;
    std::ifstream file{folder + "/ff1.tsv"};
    std::string line;
    if (!std::getline(file, line)) {
        ASSERT_TRUE(folder == "none" || std::getenv("TIMEID_REQUIRE_TOOLS") == nullptr)
            << "CI needs the published vectors in " << folder;
        GTEST_SKIP() << "no published vectors in " << folder;
    }
    Aes aes;
    int samples = 0;
    for (; std::getline(file, line); ++samples) {
        std::vector<std::string> fields;
        for (std::istringstream row{line}; std::getline(row, fields.emplace_back(), '\t');) {
        }
        const int radix = std::stoi(fields[3]);
        aes.use_key(from_hex(fields[1]));
        const Ff1 cipher(aes, radix, fields[4].size(), from_hex(fields[2]));
        EXPECT_TRUE(cipher.encrypt(from_digits(fields[4], radix)) == from_digits(fields[5], radix));
        EXPECT_TRUE(cipher.decrypt(from_digits(fields[5], radix)) == from_digits(fields[4], radix));
    }
    EXPECT_EQ(samples, 9);
}

TEST(Ff1, IsAPermutation) {
    Aes aes;
    aes.use_key("sixteen byte key");
    const Ff1 cipher{aes, 7, 5, "odd length"};
    std::set<uint128> seen;
    for (uint128 plain = 0; plain < 16807; ++plain) {
        const uint128 encrypted = cipher.encrypt(plain);
        ASSERT_TRUE(encrypted < 16807 && seen.insert(encrypted).second);
        ASSERT_TRUE(cipher.decrypt(encrypted) == plain);
    }
}

TEST(Aes, CachedScheduleIsNeverAnotherKeys) {
    // Keys that are prefixes of each other, or differ in their last byte alone.
    const std::string keys[] = {std::string(16, 'k'), std::string(24, 'k'), std::string(32, 'k'),
                                std::string(31, 'k') + 'x'};
    Random random{1};
    Aes reused;
    for (int round = 0; round < 100; ++round) {
        const std::string& key = keys[random.below(4)];
        Aes fresh;
        fresh.use_key(key);
        reused.use_key(key);
        ASSERT_TRUE(reused.encrypt(round) == fresh.encrypt(round));
    }
    EXPECT_THROW(Aes{}.encrypt(0), CryptoError);
}

}  // namespace timeid
