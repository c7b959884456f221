/* The shared Snowflake generator, and the decisions about a database's fence. */
#ifndef TIMEID_BRIDGE_SNOWFLAKE_GENERATOR_H
#define TIMEID_BRIDGE_SNOWFLAKE_GENERATOR_H

#include "bridge/support/api.h"

/* The core's part of shared memory. */
typedef struct TimeidGeneratorState TimeidGeneratorState;

CORE_API size_t core_state_size(void) CORE_NOEXCEPT;
CORE_API void core_state_init(TimeidGeneratorState* memory) CORE_NOEXCEPT;
CORE_API uint32_t core_state_resets(const TimeidGeneratorState* state) CORE_NOEXCEPT;

typedef struct TimeidClaim {
    int64_t time;
    int64_t id;       /* when issued */
    uint32_t resets;  /* when issued: core_state_resets(), read after the claim */
    int64_t sleep_ns; /* when full */
    int64_t ahead_ms; /* when the clock is behind */
} TimeidClaim;

CORE_API TimeidClaimStatus core_generator_claim(TimeidGeneratorState* state,
                                                const TimeidSettings* settings, int64_t at_least,
                                                TimeidClaim* out) CORE_NOEXCEPT;

/* Opens the lane of an id that has passed all checks. */
CORE_API void core_lane_open(TimeidLane* lane, const TimeidSettings* settings,
                             const TimeidClaim* claim) CORE_NOEXCEPT;

/* Negative if the lane has ended. */
CORE_API int64_t core_lane_claim(TimeidGeneratorState* state, const TimeidLane* lane) CORE_NOEXCEPT;

CORE_API int64_t core_generator_floor(const TimeidGeneratorState* state) CORE_NOEXCEPT;
CORE_API void core_generator_raise_floor(TimeidGeneratorState* state, int64_t time) CORE_NOEXCEPT;
CORE_API uint64_t core_generator_count(TimeidGeneratorState* state) CORE_NOEXCEPT;

/* Below, `fence` is the value as stored; a function that takes its address may change it. */

CORE_API TimeidAdoptionStatus core_fence_adopt(TimeidGeneratorState* state, int64_t* fence,
                                               int64_t promised, int max_skew_ms, bool has_waited,
                                               uint64_t random, int64_t* ahead_ms) CORE_NOEXCEPT;

CORE_API bool core_fence_is_intact(const TimeidGeneratorState* state, int64_t fence,
                                   int64_t promised) CORE_NOEXCEPT;
CORE_API int64_t core_fence_covering(int64_t fence, int64_t time,
                                     int64_t last_flush_ms) CORE_NOEXCEPT;
CORE_API int64_t core_fence_renewal_time(int64_t reserved, int64_t last_flush_ms) CORE_NOEXCEPT;
CORE_API int64_t core_fence_reserved(int64_t fence) CORE_NOEXCEPT;

typedef enum TimeidResetStatus {
    TIMEID_RESET_DONE,
    TIMEID_NOTHING_TO_RESET,
    TIMEID_RESET_CLOCK_OUT_OF_RANGE,
} TimeidResetStatus;

CORE_API TimeidResetStatus core_fence_reset_clock(TimeidGeneratorState* state, int64_t* fence,
                                                  int max_skew_ms, uint64_t random,
                                                  int64_t* abandoned) CORE_NOEXCEPT;

#endif
