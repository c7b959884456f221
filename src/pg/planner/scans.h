/* Has PostgreSQL make index paths for clauses that the query does not have. */
#ifndef TIMEID_PG_PLANNER_SCANS_H
#define TIMEID_PG_PLANNER_SCANS_H

#include "nodes/pathnodes.h"

/* What stands in for a table's own clauses. They must be true for the same rows. */
typedef struct ScanClauses
{
	List *restrictions;
	List *joins;
} ScanClauses;

typedef struct IndexScans
{
	List *paths;
	List *partial_paths;
} IndexScans;

/*
 * The paths filter by the table's own clauses, and are not yet added to it. With `in_index_order`,
 * there are only plain scans that keep their index's order.
 */
extern IndexScans make_index_scans(PlannerInfo *root, RelOptInfo *rel, List *indexes,
								   ScanClauses clauses, bool in_index_order);

#endif
