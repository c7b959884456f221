/*
 * Common to the bridge's headers, which C includes too.
 *
 * A bridge function converts C types, calls the core and converts back. It never throws and never
 * calls PostgreSQL. Times are Unix milliseconds, and a UUID is its 16 bytes.
 */
#ifndef TIMEID_BRIDGE_SUPPORT_API_H
#define TIMEID_BRIDGE_SUPPORT_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/support/limits.h"
#include "core/support/status.h"
#include "core/support/types.h"

#ifdef __cplusplus
#define CORE_API extern "C"
#define CORE_NOEXCEPT noexcept
#else
#define CORE_API extern
#define CORE_NOEXCEPT
#endif

/* Borrowed text or bytes, with no terminator. */
typedef struct TimeidSlice {
    const char* data;
    size_t size;
} TimeidSlice;

/* Room for a result. `size` is the capacity going in, and the length coming out. */
typedef struct TimeidBuffer {
    char* data;
    size_t size;
} TimeidBuffer;

#endif
