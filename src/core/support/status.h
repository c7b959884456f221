/* How a call into the core ended. Plain C, because src/pg turns it into an error message. */
#ifndef TIMEID_CORE_SUPPORT_STATUS_H
#define TIMEID_CORE_SUPPORT_STATUS_H

#include <stdint.h>

typedef enum TimeidStatus {
    TIMEID_OK,
    TIMEID_EMPTY_TEXT,
    TIMEID_BAD_CHARACTER,
    TIMEID_BAD_LENGTH,
    TIMEID_PREFIX_TOO_LONG,
    TIMEID_BAD_KEY_SIZE,
    TIMEID_UNKNOWN_LAYOUT,
    TIMEID_BAD_EPOCH,
    TIMEID_COARSER_LAYOUT,
    TIMEID_NODE_DOES_NOT_FIT,
    TIMEID_TIME_DOES_NOT_FIT,
    TIMEID_WRONG_VERSION,
    TIMEID_OUT_OF_RANGE,
    TIMEID_OVER_LIMIT,
    TIMEID_OUT_OF_MEMORY,
    TIMEID_CRYPTO_FAILURE,
    TIMEID_INTERNAL_ERROR,
} TimeidStatus;

typedef struct TimeidOutcome {
    TimeidStatus status;
    uint32_t offset; /* of the offending byte, with TIMEID_BAD_CHARACTER */
} TimeidOutcome;

#endif
