/* How much of a table lies in a range of uuid keys. PostgreSQL can tell that only for a bigint. */
#ifndef TIMEID_PG_PLANNER_STATISTICS_H
#define TIMEID_PG_PLANNER_STATISTICS_H

#include "bridge/planner/estimate.h"
#include "pg/planner/ranges.h"

typedef struct KeyStatistics
{
	TimeidHistogram histogram;
	double null_share;
} KeyStatistics;

/* Of all rows: those in a range that have a time, and those of other UUID versions among them. */
typedef struct RangeShares
{
	Selectivity timed;
	Selectivity timeless;
} RangeShares;

/* NULL for a bigint, and where there is no histogram. */
extern KeyStatistics *load_statistics(const TimeKey *key);

extern RangeShares range_shares(const TimeKey *key, const KeyStatistics *statistics,
								const KeyRange *range);

#endif
