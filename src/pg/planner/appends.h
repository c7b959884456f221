/* Reads partitions one after another, where PostgreSQL would merge them all by their time. */
#ifndef TIMEID_PG_PLANNER_APPENDS_H
#define TIMEID_PG_PLANNER_APPENDS_H

#include "pg/planner/keys.h"

/* NULL unless that gives an order which the query wants. Each partition must have its paths. */
extern Path *append_by_time(PlannerInfo *root, RelOptInfo *rel);

/* The same for a query of one table, whose paths the planner makes anew before its ORDER BY. */
extern void add_final_append(PlannerInfo *root, RelOptInfo *rel, RelOptInfo *ordered);

#endif
