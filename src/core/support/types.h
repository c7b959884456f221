/* Values that pass between the core and src/pg as they are. Plain C; times are Unix milliseconds.
 */
#ifndef TIMEID_CORE_SUPPORT_TYPES_H
#define TIMEID_CORE_SUPPORT_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct TimeidSnowflakeParts {
    int64_t time;
    int region_id;
    int worker_id;
    int sequence;
} TimeidSnowflakeParts;

typedef struct TimeidForeignParts {
    int64_t time;
    bool has_node;
    int node;
    int sequence;
} TimeidForeignParts;

/* What one backend generates with. */
typedef struct TimeidSettings {
    int region_id;
    int worker_id; /* the first of worker_count */
    int worker_count;
    int max_skew_ms;
} TimeidSettings;

/* The text that an identity is resolved from. NULL means that it was not given. */
typedef struct TimeidIdentityText {
    const char* region_id;
    const char* worker_id;
    const char* worker_count;
    const char* region_variable;
    const char* worker_variable;
} TimeidIdentityText;

/* What tells a server from others, and so gives it a worker id if nothing else does. */
typedef struct TimeidOrigin {
    uint64_t machine; /* a hash of the system identifier and the host's name */
    uint32_t timeline;
    int port;
} TimeidOrigin;

typedef enum TimeidWorkerSource {
    TIMEID_WORKER_FROM_SETTING,
    TIMEID_WORKER_FROM_ENVIRONMENT,
    TIMEID_WORKER_BY_DEFAULT,
} TimeidWorkerSource;

typedef enum TimeidIdentityStatus {
    TIMEID_IDENTITY_OK,
    TIMEID_BAD_WORKER_COUNT,
    TIMEID_BAD_WORKER_ID,
    TIMEID_BAD_WORKER_VARIABLE,
    TIMEID_WORKERS_RUN_OUT,
    TIMEID_BAD_REGION_ID,
    TIMEID_BAD_REGION_VARIABLE,
} TimeidIdentityStatus;

typedef struct TimeidIdentity {
    TimeidIdentityStatus status;
    TimeidWorkerSource source;
    int region_id;
    int64_t worker_id; /* wide enough to report with TIMEID_WORKERS_RUN_OUT */
    int worker_count;
} TimeidIdentity;

/* A timeid.worker_id or timeid.worker_count that some connection to the server may be given. */
typedef struct TimeidStoredSetting {
    uint32_t database; /* 0 for all */
    uint32_t role;     /* 0 for all */
    bool is_count;
    const char* value;
} TimeidStoredSetting;

typedef enum TimeidClaimStatus {
    TIMEID_CLAIM_ISSUED,
    TIMEID_CLAIM_FULL,         /* every worker has used up the millisecond */
    TIMEID_CLAIM_CLOCK_BEHIND, /* the millisecond is more than the skew ahead of the clock */
    TIMEID_CLAIM_OUT_OF_RANGE, /* the layout cannot hold it */
} TimeidClaimStatus;

/* Where a backend's last id came from. While it is open, the next can come from there unchecked. */
typedef struct TimeidLane {
    bool is_open;
    int first_worker;
    int worker;
    uint32_t resets;
    int64_t time;
    int64_t first_id; /* of that worker and millisecond */
} TimeidLane;

/* A transaction that has drawn ids, none of them before `since`. */
typedef struct TimeidHolder {
    uint64_t xid;
    int64_t since;
    uint32_t database;
} TimeidHolder;

/* It sees the transactions below `xmax`, but for those that were running. */
typedef struct TimeidSnapshot {
    uint64_t xmax;
    const uint32_t* running;
    size_t running_count;
} TimeidSnapshot;

/* The earliest milliseconds of ended transactions that a snapshot misses; INT64_MAX for none. */
typedef struct TimeidMissed {
    int64_t remembered;
    int64_t forgotten; /* counts only if it misses a commit with an xid below the next */
    uint64_t forgotten_below;
} TimeidMissed;

typedef enum TimeidAdoptionStatus {
    TIMEID_FENCE_ALREADY_OURS,
    TIMEID_FENCE_ADOPTED, /* the floor is raised; store the fence */
    TIMEID_FENCE_WAIT,    /* sleep, and ask again */
    TIMEID_FENCE_TOO_FAR_AHEAD,
} TimeidAdoptionStatus;

/* The latest lease on a worker id, as one holder sees it. Times are microseconds of any epoch. */
typedef struct TimeidLease {
    bool exists;
    bool is_callers;
    int64_t expires_at;
} TimeidLease;

/* The smallest backlog that a catch-up has reached, and when. */
typedef struct TimeidPace {
    double least_backlog;
    int64_t gained_at;
} TimeidPace;

/* A round of a catch-up, so far. Sizes are in any one unit. */
typedef struct TimeidRound {
    double backlog;
    double written;
    double share_done;
} TimeidRound;

#endif
