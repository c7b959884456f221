// Reads the epoch that follows a layout's name. Not by PostgreSQL's parser, whose answer depends on
// DateStyle, TimeZone and the day.
#pragma once

#include <optional>
#include <string_view>

#include "core/support/instant.hpp"

namespace timeid {

/// Unix milliseconds, or an ISO 8601 date with an optional time and offset; UTC without one. A
/// number of under twelve digits, but for 0, is refused: it is more likely seconds, or a date.
std::optional<Instant> parse_epoch(std::string_view text) noexcept;

}  // namespace timeid
