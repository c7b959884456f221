/*
 * Only plain comparisons are added, never an OR. Some minor releases prune a default partition
 * wrongly for an OR on the partition key, and a foreign server may not have our functions.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/appendinfo.h"
#include "parser/parsetree.h"
#include "partitioning/partbounds.h"

#include "pg/planner/conditions.h"
#include "pg/planner/partitions.h"
#include "pg/planner/pruning.h"

/* Marks our constant ranges. A partition's copy of a clause keeps nothing but the expression. */
#define NOT_IN_QUERY_TEXT (-2)

/* Collects what each row that matters has to pass. Returns whether the table is in this subtree. */
static bool
collect_conditions(Node *node, Index relid, List **conditions)
{
	bool is_here = false;
	ListCell *cell;

	check_stack_depth();
	if (IsA(node, RangeTblRef))
		return (Index) ((RangeTblRef *) node)->rtindex == relid;

	if (IsA(node, FromExpr))
	{
		foreach (cell, ((FromExpr *) node)->fromlist)
			is_here |= collect_conditions(lfirst(cell), relid, conditions);
		if (is_here)
			*conditions = list_concat(*conditions, (List *) ((FromExpr *) node)->quals);
	}
	else
	{
		JoinExpr *join = castNode(JoinExpr, node);
		bool is_right = collect_conditions(join->rarg, relid, conditions);
		bool keeps_only_matches =
			!IS_OUTER_JOIN(join->jointype) ||
			(is_right && (join->jointype == JOIN_LEFT || join->jointype == JOIN_ANTI));

		is_here = is_right || collect_conditions(join->larg, relid, conditions);
		if (is_here && keeps_only_matches)
			*conditions = list_concat(*conditions, (List *) join->quals);
	}
	return is_here;
}

/* Those on the time of a key. They are not followed into the arms of a UNION. */
static List *
conditions_of(PlannerInfo *root, RelOptInfo *rel)
{
	List *conditions = NIL;
	ListCell *cell;

	if (rel->reloptkind != RELOPT_BASEREL)
	{
		RelOptInfo *parent = parent_of(root, rel);

		if (parent->part_scheme == NULL)
			return NIL;
		return (List *) adjust_appendrel_attrs(root, (Node *) conditions_of(root, parent), 1,
											   &root->append_rel_array[rel->relid]);
	}

	collect_conditions((Node *) root->parse->jointree, rel->relid, &conditions);
	foreach (cell, planner_rt_fetch(rel->relid, root)->securityQuals)
		conditions = list_concat(conditions, lfirst(cell));
	foreach (cell, conditions)
	{
		if (find_keys(root, rel, lfirst(cell)) == NIL)
			conditions = foreach_delete_current(conditions, cell);
	}
	return conditions;
}

static bool
is_constant(const RestrictInfo *range_clause)
{
	return IsA(get_rightop(range_clause->clause), Const);
}

static void
restrict_to_constant_ranges(PlannerInfo *root, RelOptInfo *rel)
{
	static const RestrictInfo plain_condition = {.is_pushed_down = true};
	List *conditions = conditions_of(root, rel);
	ListCell *key;

	foreach (key, find_keys(root, rel, (Node *) conditions))
	{
		KeyRange range = {0};
		ListCell *cell;

		foreach (cell, conditions)
			read_condition(lfirst(key), lfirst(cell), &range);
		foreach (cell, range_clauses(lfirst(key), &range, &plain_condition))
		{
			RestrictInfo *info = lfirst(cell);

			if (!is_constant(info))
				continue;
			castNode(OpExpr, info->clause)->location = NOT_IN_QUERY_TEXT;
			info->norm_selec = 1; /* its origin is counted */
			rel->baserestrictinfo = lappend(rel->baserestrictinfo, info);
		}
	}
}

static void
remove_constant_ranges(RelOptInfo *rel)
{
	ListCell *cell;

	foreach (cell, rel->baserestrictinfo)
	{
		Expr *clause = lfirst_node(RestrictInfo, cell)->clause;

		if (is_opclause(clause) && ((OpExpr *) clause)->location == NOT_IN_QUERY_TEXT)
			rel->baserestrictinfo = foreach_delete_current(rel->baserestrictinfo, cell);
	}
}

void
add_constant_ranges(PlannerInfo *root, RelOptInfo *rel)
{
	RelOptInfo *parent;

	if (rel->reloptkind == RELOPT_BASEREL)
	{
		if (rel->part_scheme != NULL ||
			planner_rt_fetch(rel->relid, root)->relkind == RELKIND_FOREIGN_TABLE)
			restrict_to_constant_ranges(root, rel);
		return;
	}

	/* The parent is pruned by now, and this partition is about to copy its conditions. */
	parent = parent_of(root, rel);
	if (parent->part_scheme == NULL)
		return;
	remove_constant_ranges(parent);
	if (rel->part_scheme != NULL)
		restrict_to_constant_ranges(root, parent);
}

static List *
with_run_time_ranges(const TimeKey *key, List *clauses)
{
	List *result = list_copy(clauses);
	ListCell *origin;
	ListCell *cell;

	foreach (origin, clauses)
	{
		foreach (cell, implied_clauses(key, lfirst(origin)))
		{
			RestrictInfo *info = lfirst(cell);

			info->norm_selec = 1;
			if (!is_constant(info))
				result = lappend(result, info);
		}
	}
	return result;
}

/* An Append prunes by these lists, but does not evaluate them. */
void
add_run_time_ranges(PlannerInfo *root, RelOptInfo *rel)
{
	ListCell *key;
	ListCell *cell;

	foreach (key, find_relation_keys(root, rel))
	{
		rel->baserestrictinfo = with_run_time_ranges(lfirst(key), rel->baserestrictinfo);
		((TimeKey *) lfirst(key))->is_guarded = has_guarded_join(rel);
		foreach (cell, rel->ppilist)
		{
			ParamPathInfo *join = lfirst(cell);

			join->ppi_clauses = with_run_time_ranges(lfirst(key), join->ppi_clauses);
		}
	}
}

/* Whether one of `values` lies beyond the partition bound at `place`: above it if `side` is 1. */
static bool
is_beyond(const RelOptInfo *parent, int place, int side, List *values)
{
	ListCell *cell;

	foreach (cell, parent->boundinfo->kind[place][0] == PARTITION_RANGE_DATUM_VALUE ? values : NIL)
	{
		Const *value = lfirst(cell);

		if (IsA(value, Const) && !value->constisnull &&
			side * DatumGetInt32(FunctionCall2(&parent->part_scheme->partsupfunc[0],
											   value->constvalue,
											   parent->boundinfo->datums[place][0])) >
				0)
			return true;
	}
	return false;
}

/* Where the partition's upper bound is among its parent's; 0 if it has none on the key. */
static int
place_of_upper_bound(const TimeKey *key, const RelOptInfo *parent)
{
	const AppendRelInfo *link = key->root->append_rel_array[key->rel->relid];

	if (!has_ranges_of(parent, link->parent_colnos[key->attnum - 1], key->type))
		return 0;
	for (int place = 1; place < parent->boundinfo->ndatums; place++)
	{
		int number = parent->boundinfo->indexes[place];

		if (number >= 0 && parent->part_rels[number] == key->rel)
			return place;
	}
	return 0;
}

RestrictInfo *
prune_arms(const TimeKey *key, RestrictInfo *either)
{
	RelOptInfo *parent =
		key->rel->reloptkind != RELOPT_BASEREL ? parent_of(key->root, key->rel) : NULL;
	int place =
		parent != NULL && parent->part_scheme != NULL ? place_of_upper_bound(key, parent) : 0;
	RestrictInfo *pruned;
	List *arms = NIL;
	List *arms_with_infos = NIL;
	ListCell *arm;
	ListCell *arm_with_infos;

	if (place == 0)
		return either;
	forboth (arm, ((BoolExpr *) either->clause)->args, arm_with_infos,
			 ((BoolExpr *) either->orclause)->args)
	{
		KeyRange range = {0};
		ListCell *cell;

		foreach (cell, make_ands_implicit(lfirst(arm)))
			read_condition(key, lfirst(cell), &range);
		if (is_beyond(parent, place, 1, range.lower) ||
			is_beyond(parent, place - 1, -1, range.upper))
			continue;
		arms = lappend(arms, lfirst(arm));
		arms_with_infos = lappend(arms_with_infos, lfirst(arm_with_infos));
	}
	if (arms == NIL)
		return NULL;
	pruned = copy_restrictinfo(either);
	pruned->clause = make_orclause(arms);
	pruned->orclause = make_orclause(arms_with_infos);
	return pruned;
}
