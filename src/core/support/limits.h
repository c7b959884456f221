/* Sizes and ranges that the core enforces, and that src/pg needs for buffers and messages. */
#ifndef TIMEID_CORE_SUPPORT_LIMITS_H
#define TIMEID_CORE_SUPPORT_LIMITS_H

enum {
    TIMEID_UUID_BYTES = 16,

    TIMEID_MAX_REGION_ID = 7,
    TIMEID_MAX_WORKER_ID = 1023,
    TIMEID_MAX_SEQUENCE = 1023,

    /* Radix conversion is quadratic and cannot be cancelled, so its input is capped. */
    TIMEID_BASE62_MAX_BYTES = 8192,
    TIMEID_BASE62_MAX_DIGITS = 11007,
    TIMEID_BASE62_MAX_DECIMAL_DIGITS = 19729,
    TIMEID_BASE62_BIGINT_DIGITS = 11,
    TIMEID_BASE62_UUID_DIGITS = 22,

    /* FF1 needs a domain of at least a million, and a bigint holds ten digits. */
    TIMEID_SHORT_CODE_MIN_LENGTH = 4,
    TIMEID_SHORT_CODE_MAX_LENGTH = 10,

    TIMEID_ULID_DIGITS = 26,
    TIMEID_TYPEID_MAX_PREFIX = 63,
};

#endif
