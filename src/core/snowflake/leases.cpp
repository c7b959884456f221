#include "core/snowflake/leases.hpp"

namespace timeid::leases {

std::optional<int> choose(Table leases, const identity::WorkerSet& server_workers, int at_most,
                          std::int64_t now, milliseconds max_skew) noexcept {
    // The next holder's clock may be that far behind the last one's.
    const std::int64_t reusable_before = now - microseconds{max_skew}.count();
    for (int id = at_most; id >= 0; --id) {
        if (!server_workers[id] &&
            (!leases[id].exists || leases[id].expires_at < reusable_before)) {
            return id;
        }
    }
    return std::nullopt;
}

}  // namespace timeid::leases
