/* The shared Snowflake generator, and the decisions about a database's fence. */
#ifndef TIMEID_BRIDGE_GENERATOR_H
#define TIMEID_BRIDGE_GENERATOR_H

#include "bridge/api.h"

/* The core's part of shared memory. */
typedef struct TimeidLifetime TimeidLifetime;

CORE_API size_t core_lifetime_size(void) CORE_NOEXCEPT;
CORE_API void core_lifetime_init(TimeidLifetime* memory) CORE_NOEXCEPT;
CORE_API uint32_t core_lifetime_resets(const TimeidLifetime* lifetime) CORE_NOEXCEPT;

typedef struct TimeidIdentity {
    int region_id;
    int worker_id;
    int worker_count;
} TimeidIdentity;

typedef enum TimeidClaimStatus {
    TIMEID_CLAIM_ISSUED,
    TIMEID_CLAIM_FULL,
    TIMEID_CLAIM_CLOCK_BEHIND,
    TIMEID_CLAIM_OUT_OF_RANGE,
} TimeidClaimStatus;

typedef struct TimeidClaim {
    int64_t time;
    int64_t id;       /* when issued */
    uint32_t resets;  /* when issued: core_lifetime_resets(), read after the claim */
    int64_t sleep_ns; /* when full */
    int64_t ahead_ms; /* when the clock is behind */
} TimeidClaim;

CORE_API TimeidClaimStatus core_generator_claim(TimeidLifetime* lifetime,
                                                const TimeidIdentity* identity, int max_skew_ms,
                                                int64_t at_least, TimeidClaim* out) CORE_NOEXCEPT;

CORE_API void core_generator_raise_floor(TimeidLifetime* lifetime, int64_t time) CORE_NOEXCEPT;
CORE_API bool core_generator_has_used(const TimeidLifetime* lifetime, int worker_id,
                                      int64_t since) CORE_NOEXCEPT;
CORE_API uint64_t core_generator_count(TimeidLifetime* lifetime) CORE_NOEXCEPT;

/* Below, `fence` is the value as stored; a function that takes its address may change it. */

typedef enum TimeidAdoption {
    TIMEID_FENCE_ALREADY_OURS,
    TIMEID_FENCE_ADOPTED,
    TIMEID_FENCE_WAIT,
    TIMEID_FENCE_TOO_FAR_AHEAD,
} TimeidAdoption;

CORE_API TimeidAdoption core_fence_adopt(TimeidLifetime* lifetime, int64_t* fence, int max_skew_ms,
                                         bool has_waited, uint64_t random,
                                         int64_t* ahead_ms) CORE_NOEXCEPT;

CORE_API bool core_fence_is_ours(const TimeidLifetime* lifetime, int64_t fence) CORE_NOEXCEPT;
CORE_API int64_t core_fence_covering(int64_t fence, int64_t time) CORE_NOEXCEPT;
CORE_API int64_t core_fence_reserved(int64_t fence) CORE_NOEXCEPT;

/* TIMEID_EMPTY if there is nothing to abandon; TIMEID_OUT_OF_RANGE if the clock is. */
CORE_API TimeidStatus core_fence_reset_clock(TimeidLifetime* lifetime, int64_t* fence,
                                             int max_skew_ms, uint64_t random,
                                             int64_t* abandoned) CORE_NOEXCEPT;

#endif
