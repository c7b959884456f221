/* What a table's partitions say about the keys that it can hold. */
#ifndef TIMEID_PG_PLANNER_PARTITIONS_H
#define TIMEID_PG_PLANNER_PARTITIONS_H

#include "pg/planner/keys.h"

/* Whether it has not been pruned. */
extern bool is_live(RelOptInfo *partition);

/* Whether it is partitioned by range, with no default partition that is live. */
extern bool has_only_ranges(const RelOptInfo *rel);

/* Whether a table is partitioned by ranges of that column first, in its usual order. */
extern bool has_ranges_of(const RelOptInfo *table, AttrNumber column, Oid type);

/*
 * Whether this partition could be merged with one that has a negative key, under a join. The merge
 * would ask for that key's time, though the join might have dropped its row.
 */
extern bool may_merge_negative_keys(const TimeKey *key);

#endif
