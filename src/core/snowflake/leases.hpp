// The terms on which applications lease worker ids. src/pg/snowflake/leases.c stores and locks the
// leases.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/snowflake/identity.hpp"
#include "core/support/instant.hpp"

namespace timeid::leases {

using Table = std::span<const TimeidLease, TIMEID_MAX_WORKER_ID + 1>;

/// The highest id, up to `at_most`, that may be leased at `now`. From the top, because servers are
/// usually numbered from the bottom.
std::optional<int> choose(Table leases, const identity::WorkerSet& server_workers, int at_most,
                          std::int64_t now, milliseconds max_skew) noexcept;

constexpr bool is_held(const TimeidLease& lease, std::int64_t now) noexcept {
    return lease.exists && lease.is_callers && lease.expires_at > now;
}

}  // namespace timeid::leases
