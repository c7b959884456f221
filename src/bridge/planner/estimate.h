#ifndef TIMEID_BRIDGE_PLANNER_ESTIMATE_H
#define TIMEID_BRIDGE_PLANNER_ESTIMATE_H

#include "bridge/support/api.h"

/* A UUID's place on the axis that the next function works on: its Unix milliseconds, and more. */
CORE_API double core_uuid_point(const unsigned char* id) CORE_NOEXCEPT;

CORE_API double core_share_below(const double* histogram, size_t size, double added,
                                 double bound) CORE_NOEXCEPT;

#endif
