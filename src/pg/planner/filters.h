/* The conditions on the time, which a scan of a key range keeps as its filters. */
#ifndef TIMEID_PG_PLANNER_FILTERS_H
#define TIMEID_PG_PLANNER_FILTERS_H

#include "pg/planner/ranges.h"

/* The same scan, with those arranged as if they were its index's. `range` is the restrictions'. */
extern Path *with_time_filters(const TimeKey *key, const KeyRange *range, Path *path);

#endif
