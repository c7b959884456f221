#ifndef TIMEID_BRIDGE_SNOWFLAKE_HORIZON_H
#define TIMEID_BRIDGE_SNOWFLAKE_HORIZON_H

#include "bridge/snowflake/generator.h"

/* The core's part of the horizon's shared memory. */
typedef struct TimeidHistory TimeidHistory;

CORE_API size_t core_history_size(void) CORE_NOEXCEPT;
CORE_API void core_history_init(TimeidHistory* memory) CORE_NOEXCEPT;
CORE_API uint64_t core_history_position(const TimeidHistory* history) CORE_NOEXCEPT;
CORE_API void core_history_add(TimeidHistory* history, const TimeidHolder* holder,
                               uint64_t began_at) CORE_NOEXCEPT;
CORE_API TimeidMissed core_history_missed(const TimeidHistory* history,
                                          const TimeidSnapshot* snapshot,
                                          uint32_t database) CORE_NOEXCEPT;

/* The last millisecond in which an id was drawn. `sleep_ns` is 0 if the floor can pass it now. */
CORE_API int64_t core_horizon_last_used(const TimeidGeneratorState* state,
                                        int64_t* sleep_ns) CORE_NOEXCEPT;

CORE_API int64_t core_horizon_floor_for(TimeidHistory* history, int64_t last_used,
                                        int max_skew_ms) CORE_NOEXCEPT;

/* In milliseconds: how far the ids that were issued are ahead of the clock. */
CORE_API int64_t core_horizon_wait_for_clock(const TimeidGeneratorState* state,
                                             int64_t fence) CORE_NOEXCEPT;

#endif
