/* A scan in the order of a key is also in the order of its time. */
#ifndef TIMEID_PG_PLANNER_ORDER_H
#define TIMEID_PG_PLANNER_ORDER_H

#include "pg/planner/statistics.h"

/*
 * `restrictions` are the table's with the clauses of `range`, which has those shares. Returns
 * whether there is any such scan.
 */
extern bool add_ordered_paths(const TimeKey *key, List *restrictions, const KeyRange *range,
							  RangeShares shares);

/* What the query can use of the index's order, read in `direction`. NIL without the time. */
extern List *order_by_time(const TimeKey *key, const KeyRange *range, const IndexOptInfo *index,
						   ScanDirection *direction);

#endif
