// Base62 for values of up to 128 bits. base62_big.hpp has the larger ones.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/support/alphabet.hpp"
#include "core/support/limits.h"
#include "core/support/result.hpp"
#include "core/support/uuid.hpp"

namespace timeid::base62 {

inline constexpr std::uint64_t kRadix = 62;

/// In ASCII order, so codes of one width sort like their values.
inline constexpr Alphabet kAlphabet{
    "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"};

/// The most digits that always fit in 64 bits.
inline constexpr std::size_t kWordDigits = 10;

constexpr std::uint64_t power(std::size_t exponent) noexcept {
    std::uint64_t result = 1;
    while (exponent-- > 0) {
        result *= kRadix;
    }
    return result;
}

/// Writes at least `min_width` digits and returns how many. `out` has room for that many, and
/// for TIMEID_BASE62_BIGINT_DIGITS.
std::size_t encode(std::uint64_t value, std::size_t min_width, char* out) noexcept;

/// Reads a non-negative bigint.
Result<std::int64_t> decode(std::string_view code) noexcept;

void encode_uuid(Uuid id, std::span<char, TIMEID_BASE62_UUID_DIGITS> out) noexcept;

Result<Uuid> decode_uuid(std::string_view code) noexcept;

/// Whether `code` is within the size limit and has only digits. It may be empty.
TimeidOutcome check(std::string_view code) noexcept;

/// The value of at most kWordDigits checked digits.
constexpr std::uint64_t word_value(std::string_view digits) noexcept {
    std::uint64_t value = 0;
    for (const char digit : digits) {
        value = value * kRadix + kAlphabet.value(digit);
    }
    return value;
}

}  // namespace timeid::base62
