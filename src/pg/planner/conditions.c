/*
 * Turns a comparison of a key's time into a range of keys.
 *
 * The two are true for the same rows, but one may be NULL where the other is false. So this goes
 * through AND and OR only, from the top of a condition.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "pg/planner/planner.h"

typedef struct Rewrite
{
	PlannerInfo *root;
	Index relid;
	bool keeps_comparisons; /* for the user's own indexes, constraints and partition keys */
	List *timed_keys;
} Rewrite;

static bool
read_comparison(Node *node, Index relid, Comparison *comparison)
{
	bool is_on_right;
	Bitmapset *own_columns = NULL;

	if (!is_opclause(node) || list_length(((OpExpr *) node)->args) != 2)
		return false;
	comparison->key = key_of_time(get_leftop(node), relid);
	is_on_right = comparison->key == NULL;
	if (is_on_right && (comparison->key = key_of_time(get_rightop(node), relid)) == NULL)
		return false;

	comparison->time = (Expr *) (is_on_right ? get_leftop(node) : get_rightop(node));
	comparison->strategy =
		get_op_opfamily_strategy(((OpExpr *) node)->opno, btree_family(TIMESTAMPTZOID));
	if (comparison->strategy == InvalidStrategy)
		return false;
	if (is_on_right)
		comparison->strategy = BTCommuteStrategyNumber(comparison->strategy);

	pull_varattnos((Node *) comparison->time, relid, &own_columns);
	return own_columns == NULL && !contain_volatile_functions((Node *) comparison->time) &&
		   !contain_subplans((Node *) comparison->time);
}

static bool
has_lower_bound(List *clauses, Index relid, Expr *key)
{
	ListCell *cell;
	Comparison other;

	foreach (cell, clauses)
	{
		if (read_comparison(lfirst(cell), relid, &other) &&
			other.strategy >= BTEqualStrategyNumber && equal(other.key, key))
			return true;
	}
	return false;
}

static bool
must_keep(const Rewrite *rewrite, List *clauses, Comparison comparison)
{
	/* An equality can be hashed and merged. A negative bigint must still raise its error. */
	return rewrite->keeps_comparisons || comparison.strategy == BTEqualStrategyNumber ||
		   (exprType((Node *) comparison.key) == INT8OID &&
			!has_lower_bound(clauses, rewrite->relid, comparison.key));
}

static List *rewrite_clauses(const Rewrite *rewrite, List *clauses);

static Node *
rewrite_alternatives(const Rewrite *rewrite, BoolExpr *either)
{
	List *arms = NIL;
	ListCell *cell;

	foreach (cell, either->args)
	{
		List *clauses = is_andclause(lfirst(cell)) ? ((BoolExpr *) lfirst(cell))->args
												   : list_make1(lfirst(cell));

		arms = lappend(arms, make_ands_explicit(rewrite_clauses(rewrite, clauses)));
	}
	return (Node *) make_orclause(arms);
}

static List *
rewrite_clauses(const Rewrite *rewrite, List *clauses)
{
	List *result = NIL;
	ListCell *cell;

	check_stack_depth();
	foreach (cell, clauses)
	{
		Node *clause = lfirst(cell);
		Comparison comparison;

		if (is_orclause(clause))
			result = lappend(result, rewrite_alternatives(rewrite, (BoolExpr *) clause));
		else if (!read_comparison(clause, rewrite->relid, &comparison))
			result = lappend(result, clause);
		else
		{
			bool is_kept = must_keep(rewrite, clauses, comparison);
			List *range = key_range(rewrite->root, comparison, is_kept);

			result = list_concat_unique(result, range);
			if (is_kept || range == NIL)
				result = lappend(result, clause);
		}
	}
	return result;
}

static void
rewrite_condition(Rewrite *rewrite, Node **condition, bool filters_relation)
{
	ListCell *cell;

	*condition = (Node *) rewrite_clauses(rewrite, (List *) *condition);
	foreach (cell, filters_relation ? (List *) *condition : NIL)
	{
		Expr *key = key_required_to_have_time(lfirst(cell), rewrite->relid);

		if (key != NULL)
			rewrite->timed_keys = lappend(rewrite->timed_keys, key);
	}
}

/* Returns whether the relation is in this part of the tree. */
static bool
rewrite_join_tree(Rewrite *rewrite, Node *node)
{
	bool is_here = false;
	ListCell *cell;

	check_stack_depth();
	if (IsA(node, RangeTblRef))
		return (Index) ((RangeTblRef *) node)->rtindex == rewrite->relid;

	if (IsA(node, FromExpr))
	{
		foreach (cell, ((FromExpr *) node)->fromlist)
			is_here |= rewrite_join_tree(rewrite, lfirst(cell));
		rewrite_condition(rewrite, &((FromExpr *) node)->quals, is_here);
	}
	else
	{
		JoinExpr *join = castNode(JoinExpr, node);

		is_here = rewrite_join_tree(rewrite, join->larg);
		is_here |= rewrite_join_tree(rewrite, join->rarg);
		/* A full join can take no condition that it cannot hash or merge. */
		if (join->jointype != JOIN_FULL)
			rewrite_condition(rewrite, &join->quals, is_here && !IS_OUTER_JOIN(join->jointype));
	}
	return is_here;
}

List *
add_key_ranges(PlannerInfo *root, RelOptInfo *rel)
{
	RangeTblEntry *entry = planner_rt_fetch(rel->relid, root);
	Rewrite rewrite = {root, rel->relid, entry->inh, NIL};
	ListCell *cell;

	foreach (cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);

		rewrite.keeps_comparisons |= index->indexprs != NIL || index->indpred != NIL;
	}
	rewrite_join_tree(&rewrite, (Node *) root->parse->jointree);
	foreach (cell, entry->securityQuals)
		rewrite_condition(&rewrite, (Node **) &lfirst(cell), true);
	return rewrite.timed_keys;
}
