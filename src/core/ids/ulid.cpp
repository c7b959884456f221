#include "core/ids/ulid.hpp"

#include <algorithm>

#include "core/support/alphabet.hpp"

namespace timeid {
namespace {

constexpr std::string_view kUpper = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
constexpr std::string_view kLower = "0123456789abcdefghjkmnpqrstvwxyz";
constexpr Alphabet kUlidAlphabet{kUpper, kLower};
constexpr Alphabet kTypeIdAlphabet{kLower};
constexpr Alphabet kPrefixAlphabet{"abcdefghijklmnopqrstuvwxyz_"};

constexpr int kDigitBits = 5;
constexpr std::size_t kDigits = TIMEID_ULID_DIGITS;

void write_digits(const Alphabet& alphabet, Uuid id, char* out) noexcept {
    // Unrolled, the 128-bit shifts are by constants.
#pragma GCC unroll 26
    for (std::size_t place = 0; place < kDigits; ++place) {
        const auto value = static_cast<std::size_t>(id.bits >> (kDigitBits * place));
        out[kDigits - 1 - place] = alphabet.digit(value % 32);
    }
}

/// `start` is where `digits` begins in the caller's input.
Result<Uuid> read_digits(const Alphabet& alphabet, std::string_view digits,
                         std::size_t start) noexcept {
    if (digits.size() == kDigits) {
        // In words of 64 bits, which do not wait for each other.
        unsigned seen = 0;
        const auto word = [&](std::size_t first, std::size_t count) {
            std::uint64_t bits = 0;
#pragma GCC unroll 12
            for (std::size_t offset = first; offset < first + count; ++offset) {
                const std::uint8_t value = alphabet.value(digits[offset]);
                seen |= value;
                bits = bits << kDigitBits | value;
            }
            return uint128{bits};
        };
        const Uuid id{word(0, 2) << 120 | word(2, 12) << 60 | word(14, 12)};
        if (seen != Alphabet::kInvalid) {
            // 26 digits hold 130 bits.
            return alphabet.value(digits[0]) < 8 ? Result<Uuid>{id} : TIMEID_OUT_OF_RANGE;
        }
    }
    const std::size_t invalid = alphabet.find_invalid(digits.substr(0, 2 * kDigits));
    if (invalid != std::string_view::npos) {
        return bad_character_at(start + invalid);
    }
    return TIMEID_BAD_LENGTH;
}

/// The last underscore, because a prefix may have its own; or the dash or the like in its place.
std::size_t find_separator(std::string_view code) noexcept {
    if (code.size() > kDigits) {
        const std::size_t place = code.size() - kDigits - 1;
        const bool is_punctuation =
            std::string_view{"-:./ "}.find(code[place]) != std::string_view::npos;
        if (code[place] == '_' || is_punctuation) {
            return place;
        }
    }
    return code.rfind('_');
}

}  // namespace

void ulid::encode(Uuid id, std::span<char, TIMEID_ULID_DIGITS> out) noexcept {
    write_digits(kUlidAlphabet, id, out.data());
}

Result<Uuid> ulid::decode(std::string_view code) noexcept {
    return read_digits(kUlidAlphabet, code, 0);
}

TimeidOutcome type_id::check_prefix(std::string_view prefix) noexcept {
    if (prefix.size() > TIMEID_TYPEID_MAX_PREFIX) {
        return {TIMEID_PREFIX_TOO_LONG, 0};
    }
    if (prefix.starts_with('_')) {
        return bad_character_at(0);
    }
    if (const std::size_t invalid = kPrefixAlphabet.find_invalid(prefix);
        invalid != std::string_view::npos) {
        return bad_character_at(invalid);
    }
    return prefix.ends_with('_') ? bad_character_at(prefix.size() - 1)
                                 : TimeidOutcome{TIMEID_OK, 0};
}

std::size_t type_id::encode(const TypeId& type_id, char* out) noexcept {
    char* digits = std::ranges::copy(type_id.prefix, out).out;
    if (!type_id.prefix.empty()) {
        *digits++ = '_';
    }
    write_digits(kTypeIdAlphabet, type_id.id, digits);
    return static_cast<std::size_t>(digits - out) + kDigits;
}

Result<type_id::TypeId> type_id::decode(std::string_view code) noexcept {
    const std::size_t separator = find_separator(code);
    if (separator == 0) {
        return bad_character_at(0);
    }
    const std::size_t start = separator == std::string_view::npos ? 0 : separator + 1;
    const std::string_view prefix = code.substr(0, start == 0 ? 0 : separator);
    if (const TimeidOutcome checked = check_prefix(prefix); checked.status != TIMEID_OK) {
        return checked;
    }
    if (start > 0 && code[separator] != '_') {
        return bad_character_at(separator);
    }
    const Result<Uuid> id = read_digits(kTypeIdAlphabet, code.substr(start), start);
    if (!id) {
        return id.outcome();
    }
    return TypeId{prefix, *id};
}

}  // namespace timeid
