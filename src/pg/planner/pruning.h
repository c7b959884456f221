/* Key ranges for tables that have no index of their own: partitioned and foreign ones. */
#ifndef TIMEID_PG_PLANNER_PRUNING_H
#define TIMEID_PG_PLANNER_PRUNING_H

#include "pg/planner/keys.h"

/* For pruning while planning, and for a foreign server. To be called for every table. */
extern void add_constant_ranges(PlannerInfo *root, RelOptInfo *rel);

/* For pruning in the executor. To be called when a partitioned table has its paths. */
extern void add_run_time_ranges(PlannerInfo *root, RelOptInfo *rel);

/* An OR without the arms whose keys lie in other partitions. NULL if that leaves none. */
extern RestrictInfo *prune_arms(const TimeKey *key, RestrictInfo *either);

#endif
