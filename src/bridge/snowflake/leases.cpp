#include "bridge/snowflake/leases.h"

#include "bridge/snowflake/state.hpp"
#include "bridge/support/convert.hpp"
#include "core/snowflake/leases.hpp"

using namespace timeid;
using namespace timeid::bridge;

namespace {

identity::WorkerSet workers_of(const TimeidServer& server) noexcept {
    const Instant recently = to_instant(read_clock()) - milliseconds{server.settings.max_skew_ms};
    return server.state->generator.workers_used_since(recently) |
           identity::possible_workers(server.settings, server.worker_variable, server.origin,
                                      {server.stored, server.stored_count});
}

}  // namespace

bool core_server_has_worker(const TimeidServer* server, int worker_id) noexcept {
    return workers_of(*server)[worker_id];
}

bool core_lease_choose(const TimeidServer* server, const TimeidLease* leases, int at_most,
                       int64_t now, int* worker_id) noexcept {
    return deliver(leases::choose(leases::Table{leases, leases::Table::extent}, workers_of(*server),
                                  at_most, now, milliseconds{server->settings.max_skew_ms}),
                   worker_id);
}

bool core_lease_is_held(const TimeidLease* lease, int64_t now) noexcept {
    return leases::is_held(*lease, now);
}
