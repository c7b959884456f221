/* Tells the planner how many rows pass conditions on a key's time. */
#ifndef TIMEID_PG_PLANNER_ESTIMATES_H
#define TIMEID_PG_PLANNER_ESTIMATES_H

#include "pg/planner/statistics.h"

/* The range clauses of a range, which know how many index entries they cover. */
extern List *estimated_range_clauses(const TimeKey *key, const KeyStatistics *statistics,
									 const KeyRange *range, const RestrictInfo *origin,
									 RangeShares *shares);

/* Makes `conditions` let that share pass, unless the user keeps statistics for them. */
extern void estimate_conditions(const TimeKey *key, List *conditions, Selectivity share);

/* Brings the rows of a table, of its paths and of its parents up to date with the above. */
extern void update_rows(PlannerInfo *root, RelOptInfo *rel);

#endif
