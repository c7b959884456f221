/* Reads conditions on a key's time. */
#ifndef TIMEID_PG_PLANNER_CONDITIONS_H
#define TIMEID_PG_PLANNER_CONDITIONS_H

#include "pg/planner/ranges.h"

/*
 * Narrows the range by what the condition implies. Returns whether the range then says about all
 * that the condition does, which for an OR it does not.
 */
extern bool read_condition(const TimeKey *key, Node *condition, KeyRange *range);

/* The range clauses that one of the query's clauses implies. */
extern List *implied_clauses(const TimeKey *key, const RestrictInfo *info);

/* Whether an outer join has a condition on its outer row alone, which a scan would run before. */
extern bool has_guarded_join(const RelOptInfo *rel);

#endif
