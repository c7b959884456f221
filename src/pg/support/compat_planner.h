/* What differs between the planners of server versions. */
#ifndef TIMEID_PG_SUPPORT_COMPAT_PLANNER_H
#define TIMEID_PG_SUPPORT_COMPAT_PLANNER_H

#include "nodes/pathnodes.h"
#include "utils/fmgroids.h"

/* PostgreSQL 14 exchanged the names of these casts with those of their inverses. */
#if PG_VERSION_NUM >= 140000
#define DATE_OF_TIMESTAMP F_DATE_TIMESTAMP
#define DATE_OF_TIMESTAMPTZ F_DATE_TIMESTAMPTZ
#define TIMESTAMPTZ_AT_TIME_ZONE F_TIMEZONE_TEXT_TIMESTAMPTZ
#else
#define DATE_OF_TIMESTAMP F_TIMESTAMP_DATE
#define DATE_OF_TIMESTAMPTZ F_TIMESTAMPTZ_DATE
#define TIMESTAMPTZ_AT_TIME_ZONE F_TIMESTAMPTZ_ZONE
#endif

#if PG_VERSION_NUM >= 180000
#define is_descending(pathkey) ((pathkey)->pk_cmptype == COMPARE_GT)
#else
#define is_descending(pathkey) ((pathkey)->pk_strategy == BTGreaterStrategyNumber)
#endif

/* Has the planner call `hook` for each table, before it deals out the query's conditions. */
typedef void (*TableHook)(PlannerInfo *root, RelOptInfo *rel);
extern void install_table_hook(TableHook hook);

/* As if the user had written the comparison beside `origin`. */
extern RestrictInfo *make_implied_restrictinfo(PlannerInfo *root, Expr *comparison,
											   const RestrictInfo *origin);

/* Of a partitioned table, with no parameters and no workers. */
extern Path *make_append_path(PlannerInfo *root, RelOptInfo *rel, List *scans, List *pathkeys);

/* Includes those of `rel`, also if it is a partition. */
extern List *equivalence_members(EquivalenceClass *class, const RelOptInfo *rel);

#endif
