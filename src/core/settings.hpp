// Reads the numbers that say which server this is.
#pragma once

#include <optional>
#include <string_view>

namespace timeid::settings {

/// Decimal digits, with or without white space around them.
std::optional<int> parse_number(std::string_view text) noexcept;

/// The ordinal at the end of a pod or host name: 3 for "pg-3".
std::optional<int> parse_ordinal(std::string_view name) noexcept;

}  // namespace timeid::settings
