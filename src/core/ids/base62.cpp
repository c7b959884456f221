#include "core/ids/base62.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace timeid::base62 {
namespace {

constexpr std::uint32_t kPairs = power(2);
constexpr std::uint64_t kWord = power(kWordDigits);

/// Two digits at a time halves the divisions.
constexpr auto kDigitPairs = [] {
    std::array<std::array<char, 2>, kPairs> pairs{};
    for (std::size_t value = 0; value < kPairs; ++value) {
        pairs[value] = {kAlphabet.digit(value / kRadix), kAlphabet.digit(value % kRadix)};
    }
    return pairs;
}();

void write_four_digits(std::uint64_t value, char* out) noexcept {
    const auto narrow = static_cast<std::uint32_t>(value);
    std::memcpy(out, kDigitPairs[narrow / kPairs].data(), 2);
    std::memcpy(out + 2, kDigitPairs[narrow % kPairs].data(), 2);
}

/// The last ten digits, in three groups that do not wait for each other as a loop's divisions
/// would.
void write_ten_digits(std::uint64_t value, char* out) noexcept {
    constexpr std::uint64_t kFour = power(4);
    constexpr std::uint64_t kEight = power(8);
    std::memcpy(out, kDigitPairs[static_cast<std::uint32_t>(value / kEight) % kPairs].data(), 2);
    write_four_digits(value % kEight / kFour, out + 2);
    write_four_digits(value % kFour, out + 6);
}

/// Reads any number of digits, up to `max`.
Result<uint128> decode_up_to(std::string_view code, uint128 max) noexcept {
    if (code.empty()) {
        return TIMEID_EMPTY_TEXT;
    }
    if (const TimeidOutcome checked = check(code); checked.status != TIMEID_OK) {
        return checked;
    }
    uint128 value = 0;
    for (std::size_t offset = 0; offset < code.size(); offset += kWordDigits) {
        const std::string_view digits = code.substr(offset, kWordDigits);
        if (__builtin_mul_overflow(value, power(digits.size()), &value) ||
            __builtin_add_overflow(value, word_value(digits), &value) || value > max) {
            return TIMEID_OUT_OF_RANGE;
        }
    }
    return value;
}

}  // namespace

std::size_t encode(std::uint64_t value, std::size_t min_width, char* out) noexcept {
    // Snowflakes take this path, straight into the result.
    constexpr std::uint64_t kLeastOfTenDigits = power(kWordDigits - 1);
    if (value >= kLeastOfTenDigits || min_width >= kWordDigits) {
        const std::size_t width = std::max(min_width, kWordDigits + (value >= kWord ? 1 : 0));
        char* const last_ten = out + width - kWordDigits;
        if (last_ten != out) {
            std::fill(out, last_ten - 1, '0');
            last_ten[-1] = kAlphabet.digit(value / kWord);
        }
        write_ten_digits(value, last_ten);
        return width;
    }

    // Twice the length, so that the copy below has a fixed size wherever it starts.
    std::array<char, 2 * kWordDigits> digits{};
    write_ten_digits(value, digits.data());
    std::size_t width = kWordDigits;
    while (width > std::max<std::size_t>(min_width, 1) && digits[kWordDigits - width] == '0') {
        --width;
    }
    std::memcpy(out, &digits[kWordDigits - width], kWordDigits);
    return width;
}

Result<std::int64_t> decode(std::string_view code) noexcept {
    // The usual code takes one pass without a branch per digit. Only kInvalid has the top bit.
    if (!code.empty() && code.size() <= TIMEID_BASE62_BIGINT_DIGITS) {
        std::uint64_t head = 0;
        unsigned seen = 0;
        for (const char digit : code.substr(0, code.size() - 1)) {
            seen |= kAlphabet.value(digit);
            head = head * kRadix + kAlphabet.value(digit);
        }
        const std::uint8_t last = kAlphabet.value(code.back());
        if (((seen | last) & 0x80U) == 0 && head < INT64_MAX / kRadix) {
            return static_cast<std::int64_t>(head * kRadix + last);
        }
    }

    const Result<uint128> value = decode_up_to(code, INT64_MAX);
    if (!value) {
        return value.outcome();
    }
    return static_cast<std::int64_t>(*value);
}

void encode_uuid(Uuid id, std::span<char, TIMEID_BASE62_UUID_DIGITS> out) noexcept {
    const uint128 upper = id.bits / kWord;
    const auto top = static_cast<std::uint64_t>(upper / kWord);
    std::memcpy(out.data(), kDigitPairs[top].data(), 2);
    write_ten_digits(static_cast<std::uint64_t>(upper - uint128{top} * kWord), &out[2]);
    write_ten_digits(static_cast<std::uint64_t>(id.bits - upper * kWord), &out[12]);
}

Result<Uuid> decode_uuid(std::string_view code) noexcept {
    const Result<uint128> value = decode_up_to(code, ~uint128{0});
    if (!value) {
        return value.outcome();
    }
    return Uuid{*value};
}

TimeidOutcome check(std::string_view code) noexcept {
    if (code.size() > TIMEID_BASE62_MAX_DIGITS) {
        return {TIMEID_OVER_LIMIT, 0};
    }
    const std::size_t invalid = kAlphabet.find_invalid(code);
    return invalid == std::string_view::npos ? TimeidOutcome{TIMEID_OK, 0}
                                             : bad_character_at(invalid);
}

}  // namespace timeid::base62
