#include "core/settings.hpp"

#include <algorithm>
#include <charconv>

#include "core/alphabet.hpp"

namespace timeid::settings {
namespace {

std::optional<int> parse_digits(std::string_view digits) noexcept {
    int number = 0;
    if (kDecimal.find_invalid(digits) != std::string_view::npos ||
        std::from_chars(digits.data(), digits.data() + digits.size(), number).ec != std::errc{}) {
        return std::nullopt;
    }
    return number;
}

bool is_letter(char c) noexcept {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

}  // namespace

std::optional<int> parse_number(std::string_view text) noexcept {
    return parse_digits(trim(text));
}

std::optional<int> parse_ordinal(std::string_view name) noexcept {
    name = trim(name);
    const std::size_t dash = name.rfind('-');
    // Without a letter it is no name, but a negative number or a range such as "0-15".
    if (dash == std::string_view::npos || std::ranges::none_of(name.substr(0, dash), is_letter)) {
        return std::nullopt;
    }
    return parse_digits(name.substr(dash + 1));
}

}  // namespace timeid::settings
