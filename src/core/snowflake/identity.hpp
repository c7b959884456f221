// Which region and worker ids a connection has, and which ones any connection might.
#pragma once

#include <bitset>
#include <optional>
#include <span>
#include <string_view>

#include "core/support/limits.h"
#include "core/support/types.h"

namespace timeid::identity {

using WorkerSet = std::bitset<TIMEID_MAX_WORKER_ID + 1>;

/// Decimal digits, with or without white space around them.
std::optional<int> parse_number(std::string_view text) noexcept;

/// The ordinal at the end of a pod or host name: 3 for "pg-3".
std::optional<int> parse_ordinal(std::string_view name) noexcept;

/// The first of `count` ids. They lie among the middle 512, as far as they fit there, since people
/// count up from 0 and leases count down from 1023.
int default_worker(const TimeidOrigin& origin, int count) noexcept;

/// A setting comes before its variable. Text that was given never falls back to a default.
TimeidIdentity resolve(const TimeidIdentityText& text, const TimeidOrigin& origin) noexcept;

/// Each first worker id, with every count that some connection could have beside it.
WorkerSet possible_workers(const TimeidSettings& own, const char* worker_variable,
                           const TimeidOrigin& origin,
                           std::span<const TimeidStoredSetting> stored) noexcept;

}  // namespace timeid::identity
