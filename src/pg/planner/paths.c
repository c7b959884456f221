#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "utils/selfuncs.h"

#include "pg/planner/conditions.h"
#include "pg/planner/estimates.h"
#include "pg/planner/filters.h"
#include "pg/planner/order.h"
#include "pg/planner/paths.h"
#include "pg/planner/pruning.h"
#include "pg/planner/scans.h"

/* Each arm of an OR becomes a scan, whose start the planner takes to be free. */
#define MAX_ARMS 100

typedef struct KeyPlanning
{
	const TimeKey *key;
	const KeyStatistics *statistics;
	bool is_for_join;
	bool has_ranges; /* whether any clause has been added */
} KeyPlanning;

/* Clauses that are all true, together with the range that they imply. */
typedef struct Conjunction
{
	List *clauses;
	KeyRange range;
	RangeShares shares;
} Conjunction;

static Conjunction with_range(KeyPlanning *planning, List *clauses);

/* A copy of an OR with a range in each arm, for bitmap scans. */
static RestrictInfo *
with_ranges_in_arms(KeyPlanning *planning, RestrictInfo *either)
{
	RestrictInfo *copy;
	TimeKey key = *planning->key;
	KeyPlanning in_arms = {&key, planning->statistics, planning->is_for_join, false};
	List *arms = NIL;
	ListCell *cell;

	if (list_length(((BoolExpr *) either->orclause)->args) > MAX_ARMS)
		return either;
	key.is_guarded = true;
	foreach (cell, ((BoolExpr *) either->orclause)->args)
	{
		List *arm = is_andclause(lfirst(cell)) ? ((BoolExpr *) lfirst(cell))->args
											   : list_make1(lfirst(cell));

		arms = lappend(arms, make_ands_explicit(with_range(&in_arms, arm).clauses));
	}
	planning->has_ranges |= in_arms.has_ranges;
	/* Its arms may have new estimates. */
	if (bms_equal(either->clause_relids, planning->key->rel->relids))
		either->norm_selec = -1;
	copy = copy_restrictinfo(either);
	copy->orclause = make_orclause(arms);
	return copy;
}

/* Also gives the conditions on the time their estimates, unless they belong to a join. */
static Conjunction
with_range(KeyPlanning *planning, List *clauses)
{
	const TimeKey *key = planning->key;
	Conjunction result = {.shares.timed = 1};
	KeyRange around_alternatives = {0};
	List *conditions = NIL;
	List *added;
	ListCell *cell;

	check_stack_depth();
	foreach (cell, clauses)
	{
		RestrictInfo *info = lfirst(cell);

		if (restriction_is_or_clause(info) && mentions_time(key, (Node *) info->clause))
		{
			read_condition(key, (Node *) info->clause, &around_alternatives);
			info = with_ranges_in_arms(planning, info);
		}
		else if (read_condition(key, (Node *) info->clause, &result.range) &&
				 bms_equal(info->clause_relids, key->rel->relids))
			conditions = lappend(conditions, info);
		result.clauses = lappend(result.clauses, info);
	}
	if (!result.range.has_time && !around_alternatives.has_time)
		return result;
	/* Or the join's filter would meet negative keys that another condition was to keep from it. */
	if (planning->is_for_join)
		exclude_negative_keys(key,
							  around_alternatives.has_time ? &around_alternatives : &result.range);

	added = estimated_range_clauses(key, planning->statistics, &result.range, linitial(clauses),
									&result.shares);
	estimate_conditions(key, conditions, result.shares.timed);
	if (around_alternatives.has_time)
	{
		intersect_ranges(&result.range, &around_alternatives);
		added = estimated_range_clauses(key, planning->statistics, &result.range, linitial(clauses),
										&result.shares);
	}
	result.clauses = list_concat(result.clauses, added);
	planning->has_ranges |= added != NIL;
	return result;
}

static bool
is_time_member(PlannerInfo *root, RelOptInfo *rel, EquivalenceClass *class,
			   EquivalenceMember *member, void *key)
{
	return mentions_time(key, (Node *) member->em_expr);
}

static List *
joins_with_ranges(KeyPlanning *planning)
{
	TimeKey key = *planning->key;
	KeyPlanning in_joins = {&key, planning->statistics, true, false};
	List *joins = list_copy(key.rel->joininfo);
	List *with_ranges = NIL;
	Selectivity timeless = -1; /* in the narrowest range */
	ListCell *cell;

	key.is_guarded = has_guarded_join(key.rel);
	if (key.rel->has_eclass_joins)
		joins = list_concat(
			joins, generate_implied_equalities_for_column(key.root, key.rel, is_time_member, &key,
														  key.rel->lateral_referencers));
	foreach (cell, joins)
	{
		Conjunction join = with_range(&in_joins, list_make1(lfirst(cell)));

		/* The planner makes an equality again for each join that needs it. */
		if (foreach_current_index(cell) >= list_length(key.rel->joininfo))
			join.clauses = list_delete_first(join.clauses);
		with_ranges = list_concat(with_ranges, join.clauses);
		if (join.range.has_time && (timeless < 0 || join.shares.timeless < timeless))
			timeless = join.shares.timeless;
	}

	/* Nearly all random UUIDs lie above any time, and a join clause caches no estimate. */
	if (timeless > DEFAULT_INEQ_SEL)
		return key.rel->joininfo;
	planning->has_ranges |= in_joins.has_ranges;
	return with_ranges;
}

static void
add_range_paths(const TimeKey *key, ScanClauses clauses, const KeyRange *range)
{
	List *indexes = NIL;
	IndexScans scans;
	ListCell *cell;

	/* The planner would AND a range with the user's index on the time, as if it said more. */
	foreach (cell, key->rel->indexlist)
	{
		if (!mentions_time(key, (Node *) lfirst_node(IndexOptInfo, cell)->indexprs))
			indexes = lappend(indexes, lfirst(cell));
	}
	scans = make_index_scans(key->root, key->rel, indexes, clauses, false);
	foreach (cell, scans.paths)
		add_path(key->rel, with_time_filters(key, range, lfirst(cell)));
	foreach (cell, scans.partial_paths)
		add_partial_path(key->rel, with_time_filters(key, range, lfirst(cell)));
}

static bool
has_expression_index(const RelOptInfo *rel)
{
	ListCell *cell;

	foreach (cell, rel->indexlist)
	{
		if (lfirst_node(IndexOptInfo, cell)->indexprs != NIL)
			return true;
	}
	return false;
}

/* Its ordered scan reads the range already. Planning the other scans would cost a page a tenth. */
static bool
is_plain_page(const TimeKey *key, ScanClauses clauses)
{
	ListCell *cell;

	foreach (cell, clauses.restrictions)
	{
		if (restriction_is_or_clause(lfirst(cell)))
			return false;
	}
	return key->root->limit_tuples > 0 && clauses.joins == NIL &&
		   list_length(key->rel->indexlist) == 1;
}

/* The restrictions as they bear on this partition. False if it can have no row that passes. */
static bool
prune_restrictions(const TimeKey *key, List **restrictions)
{
	ListCell *cell;

	*restrictions = list_copy(key->rel->baserestrictinfo);
	foreach (cell, *restrictions)
	{
		if (restriction_is_or_clause(lfirst(cell)) &&
			(lfirst(cell) = prune_arms(key, lfirst(cell))) == NULL)
			return false;
	}
	return true;
}

static void
adopt_estimates(const TimeKey *key, List *pruned)
{
	ListCell *own;
	ListCell *cell;

	forboth (own, key->rel->baserestrictinfo, cell, pruned)
	{
		if (lfirst(own) != lfirst(cell))
			lfirst_node(RestrictInfo, own)->norm_selec =
				clause_selectivity(key->root, lfirst(cell), 0, JOIN_INNER, NULL);
	}
}

static void
add_paths_for_key(const TimeKey *key, List *pruned)
{
	bool has_conditions = pruned != NIL || key->rel->joininfo != NIL || key->rel->has_eclass_joins;
	KeyPlanning planning = {key, has_conditions ? load_statistics(key) : NULL, false, false};
	Conjunction restrictions = with_range(&planning, pruned);
	ScanClauses clauses = {restrictions.clauses, joins_with_ranges(&planning)};
	bool is_ordered;

	if (planning.has_ranges || restrictions.range.has_time)
	{
		adopt_estimates(key, pruned);
		update_rows(key->root, key->rel);
		/* The user's own index competes with the same estimates. */
		if (has_expression_index(key->rel))
			create_index_paths(key->root, key->rel);
	}
	is_ordered =
		add_ordered_paths(key, restrictions.clauses, &restrictions.range, restrictions.shares);
	if (planning.has_ranges && !(is_ordered && is_plain_page(key, clauses)))
		add_range_paths(key, clauses, &restrictions.range);
}

void
add_key_paths(PlannerInfo *root, RelOptInfo *rel)
{
	ListCell *cell;

	/* WHERE CURRENT OF works only in the scan that PostgreSQL has made for it. */
	foreach (cell, rel->baserestrictinfo)
	{
		if (IsA(lfirst_node(RestrictInfo, cell)->clause, CurrentOfExpr))
			return;
	}
	foreach (cell, find_relation_keys(root, rel))
	{
		List *pruned;

		if (!prune_restrictions(lfirst(cell), &pruned))
		{
			mark_dummy_rel(rel);
			return;
		}
		add_paths_for_key(lfirst(cell), pruned);
	}
}
