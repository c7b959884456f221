#include "core/ids/ff1.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace timeid {
namespace {

constexpr std::size_t kBlockBytes = 16;

std::uint64_t power(std::uint64_t base, std::uint32_t exponent) noexcept {
    std::uint64_t result = 1;
    for (; exponent != 0; exponent /= 2, base *= base) {
        result *= exponent % 2 != 0 ? base : 1;
    }
    return result;
}

/// The first block of `bytes`, filled up with zeros.
uint128 first_block(std::string_view bytes) noexcept {
    std::array<unsigned char, kBlockBytes> block{};
    std::ranges::copy(bytes.substr(0, kBlockBytes), block.begin());
    return load_big_endian(block.data());
}

}  // namespace

Ff1::Ff1(Aes& aes, std::uint32_t radix, std::uint32_t length, std::string_view tweak)
    : aes_(aes),
      left_modulus_(power(radix, length / 2)),
      right_modulus_(power(radix, length - length / 2)),
      half_bytes_(static_cast<int>(std::bit_width(right_modulus_ - 1) + 7) / 8) {
    // The rounds' inputs, P || Q, differ only in their last bytes. So the MAC of the rest is
    // computed here, once, and a round costs one block.
    const std::uint64_t p_high =
        0x010201ULL << 40 | std::uint64_t{radix} << 16 | kRounds << 8 | length / 2 % 256;
    const std::uint64_t p_low = std::uint64_t{length} << 32 | tweak.size();
    uint128 mac = aes_.encrypt(uint128{p_high} << 64 | p_low);
    while (tweak.size() + 1 + static_cast<std::size_t>(half_bytes_) > kBlockBytes) {
        mac = aes_.encrypt(mac ^ first_block(tweak));
        tweak.remove_prefix(std::min(tweak.size(), kBlockBytes));
    }
    last_block_ = mac ^ first_block(tweak);
}

std::uint64_t Ff1::round_value(int round, std::uint64_t half) const {
    const uint128 mac =
        aes_.encrypt(last_block_ ^ (static_cast<uint128>(round) << (8 * half_bytes_) | half));

    // y is the MAC's first d bytes: 8 for a half of up to four bytes, else 12.
    const std::uint64_t m = modulus(round);
    if (half_bytes_ <= 4) {
        return static_cast<std::uint64_t>(mac >> 64) % m;
    }
    const uint128 y = mac >> 32;
    return static_cast<std::uint64_t>(std::has_single_bit(m) ? y & (m - 1) : y % m);
}

uint128 Ff1::encrypt(uint128 plain) const {
    auto a = static_cast<std::uint64_t>(plain / right_modulus_);
    auto b = static_cast<std::uint64_t>(plain % right_modulus_);
    for (int round = 0; round < kRounds; ++round) {
        const std::uint64_t sum = a + round_value(round, b);
        a = b;
        b = sum >= modulus(round) ? sum - modulus(round) : sum;
    }
    return uint128{a} * right_modulus_ + b;
}

uint128 Ff1::decrypt(uint128 cipher) const {
    auto a = static_cast<std::uint64_t>(cipher / right_modulus_);
    auto b = static_cast<std::uint64_t>(cipher % right_modulus_);
    for (int round = kRounds - 1; round >= 0; --round) {
        const std::uint64_t sum = b + modulus(round) - round_value(round, a);
        b = a;
        a = sum >= modulus(round) ? sum - modulus(round) : sum;
    }
    return uint128{a} * right_modulus_ + b;
}

}  // namespace timeid
