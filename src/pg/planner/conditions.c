#include "postgres.h"

#include "access/nbtree.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "pg/planner/conditions.h"
#include "pg/support/compat_planner.h"

/* left <strategy> right */
typedef struct Comparison
{
	Node *left;
	int strategy;
	Node *right;
} Comparison;

/* Whether it has one value throughout a scan of the key's table. */
static bool
is_fixed(const TimeKey *key, Node *value)
{
	ListCell *cell;

	if (IsA(value, Const))
		return true;
	foreach (cell, pull_var_clause(value, PVC_INCLUDE_PLACEHOLDERS))
	{
		Var *column = lfirst(cell);

		if (!IsA(column, Var) || (Index) column->varno == key->rel->relid)
			return false;
	}
	/* A bound is computed for every outer row, also one that the guard rejects. */
	if (key->is_guarded && contain_leaked_vars(value))
		return false;
	return !contain_volatile_functions(value) && !contain_subplans(value);
}

/* False unless it is one of the type's usual comparisons, with a fixed value. That goes right. */
static bool
read_comparison(const TimeKey *key, Oid type, Oid opno, Node *left, Node *right,
				Comparison *comparison)
{
	int strategy = get_op_opfamily_strategy(opno, btree_family(type));

	if (strategy == InvalidStrategy)
		return false;
	if (is_fixed(key, right))
		*comparison = (Comparison){left, strategy, right};
	else if (is_fixed(key, left))
		*comparison = (Comparison){right, BTCommuteStrategyNumber(strategy), left};
	else
		return false;
	return true;
}

/* NIL unless it is a call of that function. */
static List *
arguments_of(Node *node, Oid function)
{
	if (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcid == function)
		return ((FuncExpr *) node)->args;
	if (IsA(node, OpExpr) && get_opcode(((OpExpr *) node)->opno) == function)
		return ((OpExpr *) node)->args;
	return NIL;
}

/* time::date, or (time AT TIME ZONE zone)::date */
static bool
is_date(const TimeKey *key, Node *node, Expr **zone)
{
	List *arguments = arguments_of(node, DATE_OF_TIMESTAMPTZ);

	*zone = NULL;
	if (arguments != NIL)
		return is_time(key, linitial(arguments));

	arguments = arguments_of(node, DATE_OF_TIMESTAMP);
	if (arguments != NIL)
		arguments = arguments_of(linitial(arguments), TIMESTAMPTZ_AT_TIME_ZONE);
	if (arguments == NIL)
		return false;
	*zone = linitial(arguments);
	return is_time(key, lsecond(arguments)) && is_fixed(key, (Node *) *zone);
}

static bool
read_time_comparison(const TimeKey *key, Oid opno, Node *left, Node *right, KeyRange *range)
{
	Comparison found;
	Expr *zone;

	if (!read_comparison(key, TIMESTAMPTZOID, opno, left, right, &found))
		return false;
	if (is_time(key, found.left))
		return narrow_by_time(key, range, found.strategy, (Expr *) found.right);
	return is_date(key, found.left, &zone) &&
		   narrow_by_date(key, range, found.strategy, (Expr *) found.right, zone);
}

static void
read_key_comparison(const TimeKey *key, Oid opno, Node *left, Node *right, KeyRange *range)
{
	Comparison found;

	if (read_comparison(key, key->type, opno, left, right, &found) && is_key(key, found.left))
		narrow_by_key(key, range, found.strategy, (Expr *) found.right);
}

static bool
read_containment(const TimeKey *key, Node *element, Node *times, KeyRange *range)
{
	return is_time(key, element) && is_fixed(key, times) &&
		   narrow_by_tstzrange(key, range, (Expr *) times);
}

static bool
read_operator(const TimeKey *key, OpExpr *condition, KeyRange *range)
{
	Node *left = linitial(condition->args);
	Node *right = lsecond(condition->args);

	switch (get_opcode(condition->opno))
	{
		case F_ELEM_CONTAINED_BY_RANGE:
			return read_containment(key, left, right, range);
		case F_RANGE_CONTAINS_ELEM:
			return read_containment(key, right, left, range);
		default:
			return read_time_comparison(key, condition->opno, left, right, range);
	}
}

/* (time, x) > (a, b) implies time >= a, and says more if x is the key. */
static bool
read_row_comparison(const TimeKey *key, RowCompareExpr *rows, KeyRange *range)
{
	Comparison first;
	Comparison second;
	int or_equal;

	if (!read_comparison(key, TIMESTAMPTZOID, linitial_oid(rows->opnos), linitial(rows->largs),
						 linitial(rows->rargs), &first) ||
		!is_time(key, first.left))
		return false;

	/* A third column could let an equal key pass. */
	if (list_length(rows->opnos) == 2 &&
		read_comparison(key, key->type, lsecond_oid(rows->opnos), lsecond(rows->largs),
						lsecond(rows->rargs), &second) &&
		is_key(key, second.left) && second.strategy == first.strategy &&
		narrow_by_cursor(key, range, first.strategy, (Expr *) first.right, (Expr *) second.right))
		return true;

	or_equal = first.strategy < BTEqualStrategyNumber ? BTLessEqualStrategyNumber
													  : BTGreaterEqualStrategyNumber;
	return narrow_by_time(key, range, or_equal, (Expr *) first.right);
}

static bool
read_created_in(const TimeKey *key, List *arguments, KeyRange *range)
{
	Expr *since = lsecond(arguments);
	Expr *until = lthird(arguments);
	bool has_since;
	bool has_until;

	has_since = is_fixed(key, (Node *) since) &&
				narrow_by_time(key, range, BTGreaterEqualStrategyNumber, since);
	has_until =
		is_fixed(key, (Node *) until) && narrow_by_time(key, range, BTLessStrategyNumber, until);
	return has_since && has_until;
}

static bool
is_binary_operator(Node *node)
{
	return is_opclause(node) && list_length(((OpExpr *) node)->args) == 2;
}

/* An index cannot see a comparison of the key inside an OR, so here those count too. */
static void
read_alternatives(const TimeKey *key, List *arms, KeyRange *range)
{
	KeyRange *alternatives = palloc0(list_length(arms) * sizeof(KeyRange));
	TimeKey in_arm = *key;

	in_arm.is_guarded = true;
	for (int i = 0; i < list_length(arms); i++)
	{
		ListCell *cell;

		foreach (cell, make_ands_implicit(list_nth(arms, i)))
		{
			OpExpr *condition = lfirst(cell);

			if (!read_condition(&in_arm, (Node *) condition, &alternatives[i]) &&
				is_binary_operator((Node *) condition))
				read_key_comparison(&in_arm, condition->opno, linitial(condition->args),
									lsecond(condition->args), &alternatives[i]);
		}
	}
	narrow_by_either(key, range, alternatives, list_length(arms));
}

bool
read_condition(const TimeKey *key, Node *condition, KeyRange *range)
{
	check_stack_depth();
	if (is_orclause(condition))
	{
		read_alternatives(key, ((BoolExpr *) condition)->args, range);
		return false;
	}
	if (is_binary_operator(condition))
		return read_operator(key, (OpExpr *) condition, range);
	if (IsA(condition, RowCompareExpr))
		return read_row_comparison(key, (RowCompareExpr *) condition, range);
	if (is_created_in(key, condition))
		return read_created_in(key, ((FuncExpr *) condition)->args, range);
	if (!requires_time(key, condition))
		return false;
	range->has_time = true;
	return true;
}

List *
implied_clauses(const TimeKey *key, const RestrictInfo *info)
{
	KeyRange range = {0};

	read_condition(key, (Node *) info->clause, &range);
	return range_clauses(key, &range, info);
}

bool
has_guarded_join(const RelOptInfo *rel)
{
	ListCell *cell;

	foreach (cell, rel->joininfo)
	{
		if (!bms_overlap(lfirst_node(RestrictInfo, cell)->clause_relids, rel->relids))
			return true;
	}
	return false;
}
