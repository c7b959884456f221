#include "core/ids/id_text.hpp"

#include <charconv>

#include "core/support/alphabet.hpp"

namespace timeid {
namespace {

constexpr Alphabet kHex{"0123456789abcdef", "0123456789ABCDEF"};
constexpr std::size_t kUuidHexDigits = 32;

bool is_decimal(std::string_view text) noexcept {
    if (text.starts_with('-') || text.starts_with('+')) {
        text.remove_prefix(1);
    } else if (text.size() == kUuidHexDigits) {
        return false;  // a UUID that happens to have no letter
    }
    return !text.empty() && kDecimal.find_invalid(text) == std::string_view::npos;
}

Result<AnyId> parse_decimal(std::string_view text) noexcept {
    if (text.starts_with('+')) {
        text.remove_prefix(1);
    }
    std::int64_t id = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), id).ec != std::errc{}) {
        return TIMEID_OUT_OF_RANGE;
    }
    return AnyId{id};
}

std::string_view unwrap_uuid(std::string_view text) noexcept {
    constexpr std::string_view kUrn = "urn:uuid:";
    if (equals_in_any_case(text.substr(0, kUrn.size()), kUrn)) {
        text.remove_prefix(kUrn.size());
    }
    if (text.starts_with('{') && text.ends_with('}')) {
        return text.substr(1, text.size() - 2);
    }
    return text;
}

/// `start` is where `text` begins in the caller's input.
Result<AnyId> parse_uuid(std::string_view text, std::size_t start) noexcept {
    Uuid id;
    std::size_t digits = 0;
    for (std::size_t offset = 0; offset < text.size(); ++offset) {
        // Like the uuid type, allow a hyphen after any group of four digits.
        if (text[offset] == '-' && digits % 4 == 0 && offset > 0 && text[offset - 1] != '-' &&
            offset + 1 < text.size()) {
            continue;
        }
        const std::uint8_t value = kHex.value(text[offset]);
        if (value == Alphabet::kInvalid) {
            return bad_character_at(start + offset);
        }
        id.bits = id.bits << 4 | value;
        ++digits;
    }
    if (digits != kUuidHexDigits) {
        return TIMEID_BAD_LENGTH;
    }
    return AnyId{id};
}

}  // namespace

bool is_rounded_number(std::string_view text) noexcept {
    text = trim(text);
    const std::size_t exponent = text.find_first_of("eE");
    return exponent != std::string_view::npos && exponent > 0 &&
           text.find_first_not_of("0123456789.,") == exponent &&
           is_decimal(text.substr(exponent + 1)) &&
           text.size() - exponent <= std::string_view{"E+017"}.size();
}

Result<AnyId> parse_id(std::string_view text) noexcept {
    const std::string_view trimmed = trim(text);
    if (trimmed.empty()) {
        return TIMEID_EMPTY_TEXT;
    }
    if (is_decimal(trimmed)) {
        return parse_decimal(trimmed);
    }
    const std::string_view hex = unwrap_uuid(trimmed);
    return parse_uuid(hex, static_cast<std::size_t>(hex.data() - text.data()));
}

}  // namespace timeid
