#include "core/ids/base62_big.hpp"

#include <boost/multiprecision/cpp_int.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>

#include "core/ids/base62.hpp"

namespace timeid::base62 {
namespace {

using BigInt = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                             boost::multiprecision::et_off>;

std::size_t count_leading(char zero, std::string_view text) noexcept {
    return std::min(text.find_first_not_of(zero), text.size());
}

std::size_t byte_length(const BigInt& value) {
    return value.is_zero() ? 0 : msb(value) / 8 + 1;
}

BigInt from_bytes(std::string_view bytes) {
    BigInt value;
    if (!bytes.empty()) {
        const auto* first = reinterpret_cast<const unsigned char*>(bytes.data());
        import_bits(value, first, first + bytes.size(), 8);
    }
    return value;
}

BigInt from_digits(std::string_view code) {
    BigInt value;
    for (std::size_t offset = 0; offset < code.size(); offset += kWordDigits) {
        const std::string_view digits = code.substr(offset, kWordDigits);
        value *= power(digits.size());
        value += word_value(digits);
    }
    return value;
}

/// No leading zero, and so no digit at all for zero.
std::string to_digits(BigInt value) {
    const BigInt word_radix = power(kWordDigits);
    std::string reversed;
    BigInt quotient;
    BigInt word;
    while (!value.is_zero()) {
        divide_qr(value, word_radix, quotient, word);
        value.swap(quotient);
        std::array<char, TIMEID_BASE62_BIGINT_DIGITS> digits{};
        const std::size_t count = encode(word.convert_to<std::uint64_t>(),
                                         value.is_zero() ? 1 : kWordDigits, digits.data());
        std::reverse_copy(digits.data(), digits.data() + count, std::back_inserter(reversed));
    }
    return {reversed.rbegin(), reversed.rend()};
}

}  // namespace

Result<std::string> encode_decimal(std::string_view decimal) {
    if (decimal.empty() || kDecimal.find_invalid(decimal) != std::string_view::npos) {
        return TIMEID_OUT_OF_RANGE;
    }
    decimal.remove_prefix(count_leading('0', decimal));  // Boost would read it as octal
    if (decimal.empty()) {
        return std::string{"0"};
    }
    if (decimal.size() > TIMEID_BASE62_MAX_DECIMAL_DIGITS) {
        return TIMEID_OVER_LIMIT;
    }
    const BigInt value{std::string{decimal}};
    if (byte_length(value) > TIMEID_BASE62_MAX_BYTES) {
        return TIMEID_OVER_LIMIT;
    }
    return to_digits(value);
}

Result<std::string> decode_decimal(std::string_view code) {
    if (code.empty()) {
        return TIMEID_EMPTY_TEXT;
    }
    if (const TimeidOutcome checked = check(code); checked.status != TIMEID_OK) {
        return checked;
    }
    const BigInt value = from_digits(code);
    if (byte_length(value) > TIMEID_BASE62_MAX_BYTES) {
        return TIMEID_OVER_LIMIT;
    }
    return value.str();
}

Result<std::string> encode_bytes(std::string_view bytes) {
    if (bytes.size() > TIMEID_BASE62_MAX_BYTES) {
        return TIMEID_OVER_LIMIT;
    }
    return std::string(count_leading('\0', bytes), '0') + to_digits(from_bytes(bytes));
}

Result<std::string> decode_bytes(std::string_view code) {
    if (const TimeidOutcome checked = check(code); checked.status != TIMEID_OK) {
        return checked;
    }
    const BigInt value = from_digits(code);
    std::string bytes(count_leading('0', code), '\0');
    if (bytes.size() + byte_length(value) > TIMEID_BASE62_MAX_BYTES) {
        return TIMEID_OVER_LIMIT;
    }
    if (!value.is_zero()) {
        export_bits(value, std::back_inserter(bytes), 8);
    }
    return bytes;
}

Result<std::string> encode_fixed_width(std::string_view bytes) {
    if (bytes.size() > TIMEID_BASE62_MAX_BYTES) {
        return TIMEID_OVER_LIMIT;
    }
    const double width = std::ceil(8 * static_cast<double>(bytes.size()) / std::log2(kRadix));
    const std::string digits = to_digits(from_bytes(bytes));
    return std::string(static_cast<std::size_t>(width) - digits.size(), '0') + digits;
}

}  // namespace timeid::base62
