/* Offers scans of key ranges beside a table's own paths. */
#ifndef TIMEID_PG_PLANNER_PATHS_H
#define TIMEID_PG_PLANNER_PATHS_H

#include "nodes/pathnodes.h"

extern void add_key_paths(PlannerInfo *root, RelOptInfo *rel);

#endif
