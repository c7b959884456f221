/*
 * Lets the planner use a key for extract_timestamp(key).
 *
 * Its hook runs when a query's views are pulled up and its conditions simplified, but
 * before those are dealt out and its order is decided. What is rewritten there gets index scans,
 * partition pruning, joins and row security from PostgreSQL itself.
 */
#ifndef TIMEID_PG_PLANNER_H
#define TIMEID_PG_PLANNER_H

#include "nodes/pathnodes.h"

extern void install_planner_hook(void);

/* calls.c: our functions in expressions */

/* The key, if `node` is extract_timestamp() of a column of relation `relid`. */
extern Expr *key_of_time(Node *node, Index relid);

/* The key, if `node` is true only where a column of that relation has a time. */
extern Expr *key_required_to_have_time(Node *node, Index relid);

/* The column under any relabeling; NULL if it is anything else. */
extern Var *column_of(Node *node, Index relid);

extern bool is_same_column(Node *a, Node *b, Index relid);

/* Whether the user has an index on the key's time, and conditions on the columns before it. */
extern bool has_own_index(const RelOptInfo *rel, Expr *key, Node *conditions);

/* ranges.c */

/* extract_timestamp(key) <strategy> time */
typedef struct Comparison
{
	Expr *key;
	int strategy;
	Expr *time;
} Comparison;

extern Oid btree_family(Oid type);

/* Conditions on the key that hold for the same rows. NIL if the user may not run them. */
extern List *key_range(PlannerInfo *root, Comparison comparison, bool keeps_comparison);

/* conditions.c. Returns the keys that are now known to have a time in every row of the result. */
extern List *add_key_ranges(PlannerInfo *root, RelOptInfo *rel);

/* order.c */
extern void order_by_key(PlannerInfo *root, RelOptInfo *rel, List *timed_keys);

#endif
