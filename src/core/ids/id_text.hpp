// Reads an id from text, as people paste it.
#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

#include "core/support/result.hpp"
#include "core/support/uuid.hpp"

namespace timeid {

using AnyId = std::variant<std::int64_t, Uuid>;

/// A decimal bigint, or a UUID in either case, with or without hyphens, braces or "urn:uuid:".
/// White space around it is ignored.
Result<AnyId> parse_id(std::string_view text) noexcept;

/// As a spreadsheet writes a long one: 7.9E+17, or 7,9E+17.
bool is_rounded_number(std::string_view text) noexcept;

}  // namespace timeid
