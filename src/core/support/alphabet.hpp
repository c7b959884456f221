#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace timeid {

/// The digits of a text encoding, with a table for reading them back.
class Alphabet {
  public:
    static constexpr std::uint8_t kInvalid = 0xFF;

    /// `other_case` spells the same digits, in the same order, and is only ever read.
    consteval explicit Alphabet(std::string_view digits, std::string_view other_case = {})
        : digits_(digits) {
        values_.fill(kInvalid);
        for (const std::string_view spelling : {digits, other_case}) {
            for (std::size_t value = 0; value < spelling.size(); ++value) {
                values_[static_cast<unsigned char>(spelling[value])] =
                    static_cast<std::uint8_t>(value);
            }
        }
    }

    constexpr char digit(std::size_t value) const noexcept { return digits_[value]; }

    constexpr std::uint8_t value(char digit) const noexcept {
        return values_[static_cast<unsigned char>(digit)];
    }

    /// The offset of the first character that is not a digit, or npos.
    constexpr std::size_t find_invalid(std::string_view text) const noexcept {
        for (std::size_t offset = 0; offset < text.size(); ++offset) {
            if (value(text[offset]) == kInvalid) {
                return offset;
            }
        }
        return std::string_view::npos;
    }

  private:
    std::string_view digits_;
    std::array<std::uint8_t, 256> values_{};
};

inline constexpr Alphabet kDecimal{"0123456789"};

constexpr std::string_view trim(std::string_view text) noexcept {
    constexpr std::string_view kSpace = " \t\n\r\v\f";
    const std::size_t first = text.find_first_not_of(kSpace);
    if (first == std::string_view::npos) {
        return text.substr(text.size());
    }
    return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

constexpr bool equals_in_any_case(std::string_view text, std::string_view lower_case) noexcept {
    return std::ranges::equal(text, lower_case, [](char c, char lower) {
        return c == lower || (c >= 'A' && c <= 'Z' && c - 'A' + 'a' == lower);
    });
}

}  // namespace timeid
