/* core/planner/estimate.hpp explains the types. */
#ifndef TIMEID_BRIDGE_PLANNER_ESTIMATE_H
#define TIMEID_BRIDGE_PLANNER_ESTIMATE_H

#include "bridge/support/api.h"

typedef struct TimeidSpan {
    double lower;
    double upper;
} TimeidSpan;

typedef struct TimeidHistogram {
    const double* timed;
    size_t timed_count;
    const double* timeless;
    size_t timeless_count;
    double added;
} TimeidHistogram;

/* Any UUID has a point. Returns whether it is a UUIDv7. */
CORE_API bool core_uuid_point(const unsigned char* id, double* point) CORE_NOEXCEPT;

CORE_API double core_present_point(void) CORE_NOEXCEPT;

CORE_API double core_timed_share(const TimeidHistogram* histogram, TimeidSpan span) CORE_NOEXCEPT;

CORE_API double core_timeless_share(const TimeidHistogram* histogram,
                                    TimeidSpan span) CORE_NOEXCEPT;

#endif
