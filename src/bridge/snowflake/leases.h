#ifndef TIMEID_BRIDGE_SNOWFLAKE_LEASES_H
#define TIMEID_BRIDGE_SNOWFLAKE_LEASES_H

#include "bridge/snowflake/generator.h"

/* All that tells which worker ids are the server's own. */
typedef struct TimeidServer {
    const TimeidGeneratorState* state;
    TimeidSettings settings;
    const char* worker_variable;
    TimeidOrigin origin;
    const TimeidStoredSetting* stored;
    size_t stored_count;
} TimeidServer;

CORE_API bool core_server_has_worker(const TimeidServer* server, int worker_id) CORE_NOEXCEPT;

/* `leases` has one entry for each worker id. False if none up to `at_most` is free. */
CORE_API bool core_lease_choose(const TimeidServer* server, const TimeidLease* leases, int at_most,
                                int64_t now, int* worker_id) CORE_NOEXCEPT;

CORE_API bool core_lease_is_held(const TimeidLease* lease, int64_t now) CORE_NOEXCEPT;

#endif
