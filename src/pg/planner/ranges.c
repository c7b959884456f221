#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

#include "pg/planner/ranges.h"
#include "pg/support/compat.h"
#include "pg/support/compat_planner.h"
#include "pg/support/members.h"

#define MAX_ARGUMENTS 4

/* The executor checks the privilege of every call, also of one that the user did not write. */
static bool
may_add_call(PlannerInfo *root, Oid function)
{
	if (may_execute(ACL_ID_PUBLIC, function))
		return true;
	root->glob->dependsOnRole = true;
	return may_execute(GetUserId(), function);
}

static Expr *
make_call(Oid function, List *arguments)
{
	return (Expr *) makeFuncExpr(function, get_func_rettype(function), arguments, InvalidOid,
								 InvalidOid, COERCE_EXPLICIT_CALL);
}

/* A call of a function in _timeid; NULL if it is missing or forbidden, or an argument is NULL. */
static Expr *
call_internal(const TimeKey *key, const char *name, List *arguments)
{
	Oid types[MAX_ARGUMENTS];
	Oid function;

	if (list_member_ptr(arguments, NULL))
		return NULL;
	for (int i = 0; i < list_length(arguments); i++)
		types[i] = exprType(list_nth(arguments, i));
	function = try_find_internal_function(name, list_length(arguments), types);
	if (!OidIsValid(function) || !may_add_call(key->root, function))
		return NULL;
	return make_call(function, arguments);
}

static Expr *
without_domain(Expr *value)
{
	Oid type = getBaseType(exprType((Node *) value));

	if (type == exprType((Node *) value))
		return value;
	return (Expr *) makeRelabelType(value, type, -1, InvalidOid, COERCE_IMPLICIT_CAST);
}

static bool
add_bound(const TimeKey *key, List **bounds, const char *function, Expr *time)
{
	Expr *bound = call_internal(key, function, list_make1(time));

	if (bound != NULL)
		*bounds = lappend(*bounds, eval_const_expressions(key->root, (Node *) bound));
	return bound != NULL;
}

/* Times from `since` on, and before `until`. The strategy says which of the two count. */
static bool
narrow_by_times(const TimeKey *key, KeyRange *range, int strategy, Expr *since, Expr *until)
{
	bool is_uuid = key->type == UUIDOID;
	const char *lower = is_uuid ? "first_uuid_from" : "first_snowflake_from";
	const char *upper = is_uuid ? "first_uuid_from" : "last_snowflake_before";

	range->has_time = true;
	if (strategy >= BTEqualStrategyNumber && !add_bound(key, &range->lower, lower, since))
		return false;
	return strategy > BTEqualStrategyNumber || add_bound(key, &range->upper, upper, until);
}

bool
narrow_by_key(const TimeKey *key, KeyRange *range, int strategy, Expr *value)
{
	value = without_domain(value);
	if (exprType((Node *) value) != key->type)
		return false;
	if (strategy >= BTEqualStrategyNumber)
		range->lower = lappend(range->lower, value);
	if (strategy == BTLessStrategyNumber ||
		(strategy <= BTEqualStrategyNumber && key->type == INT8OID))
		range->upper = lappend(range->upper, value);
	return true;
}

bool
narrow_by_time(const TimeKey *key, KeyRange *range, int strategy, Expr *value)
{
	bool divides_at_value =
		strategy == BTLessStrategyNumber || strategy == BTGreaterEqualStrategyNumber;
	Expr *at = without_domain(value);
	Expr *after;

	if (exprType((Node *) at) != TIMESTAMPTZOID)
		at = call_internal(key, "as_timestamptz", list_make1(at));
	if (divides_at_value)
		return narrow_by_times(key, range, strategy, at, at);

	after = call_internal(key, "just_after", list_make1(at));
	return narrow_by_times(key, range, strategy, strategy == BTEqualStrategyNumber ? at : after,
						   after);
}

static Expr *
midnight(const TimeKey *key, Expr *day, int days_later, bool is_latest, Expr *zone)
{
	Const *shift =
		makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(days_later), false, true);
	List *arguments = list_make3(day, shift, makeBoolConst(is_latest, false));

	if (zone != NULL)
		arguments = lappend(arguments, without_domain(zone));
	return call_internal(key, "midnight", arguments);
}

bool
narrow_by_date(const TimeKey *key, KeyRange *range, int strategy, Expr *value, Expr *zone)
{
	Expr *day = without_domain(value);
	Oid type = exprType((Node *) day);
	bool excludes_day = strategy == BTLessStrategyNumber || strategy == BTGreaterStrategyNumber;

	/* Whether the day of a timestamp passes depends on its time. The filter decides. */
	if (type != DATEOID)
	{
		day = make_call(type == TIMESTAMPOID ? DATE_OF_TIMESTAMP : DATE_OF_TIMESTAMPTZ,
						list_make1(day));
		excludes_day = false;
	}
	return narrow_by_times(key, range, strategy, midnight(key, day, excludes_day, false, zone),
						   midnight(key, day, !excludes_day, true, zone));
}

bool
narrow_by_tstzrange(const TimeKey *key, KeyRange *range, Expr *times)
{
	Expr *value = without_domain(times);
	Expr *since = call_internal(key, "range_bound", list_make2(value, makeBoolConst(false, false)));
	Expr *until = call_internal(key, "range_bound", list_make2(value, makeBoolConst(true, false)));

	return narrow_by_times(key, range, BTEqualStrategyNumber, since, until);
}

/* NULL if there are none. Both operations skip a NULL value, which can only widen a range. */
static Expr *
extreme_of(const TimeKey *key, MinMaxOp operation, List *values)
{
	MinMaxExpr *extreme;

	if (list_length(values) <= 1)
		return values == NIL ? NULL : linitial(values);
	extreme = makeNode(MinMaxExpr);
	extreme->minmaxtype = key->type;
	extreme->op = operation;
	extreme->args = values;
	extreme->location = -1;
	return (Expr *) extreme;
}

/* Adds nothing if one alternative has no bound on that side. */
static List *
add_loosest(const TimeKey *key, List *bounds, MinMaxOp operation, List *alternatives)
{
	if (list_member_ptr(alternatives, NULL))
		return bounds;
	return lappend(bounds, eval_const_expressions(
							   key->root, (Node *) extreme_of(key, operation, alternatives)));
}

void
narrow_by_either(const TimeKey *key, KeyRange *range, const KeyRange *alternatives, int count)
{
	List *lower = NIL;
	List *upper = NIL;

	for (int i = 0; i < count; i++)
	{
		if (!alternatives[i].has_time)
			return;
		lower = lappend(lower, extreme_of(key, IS_GREATEST, alternatives[i].lower));
		upper = lappend(upper, extreme_of(key, IS_LEAST, alternatives[i].upper));
	}
	range->lower = add_loosest(key, range->lower, IS_LEAST, lower);
	range->upper = add_loosest(key, range->upper, IS_GREATEST, upper);
	range->has_time = true;
}

void
intersect_ranges(KeyRange *range, const KeyRange *other)
{
	range->lower = list_concat(range->lower, other->lower);
	range->upper = list_concat(range->upper, other->upper);
	range->has_time |= other->has_time;
}

static List *
compare_key(const TimeKey *key, int16 strategy, List *bounds, const RestrictInfo *origin)
{
	List *clauses = NIL;
	ListCell *cell;

	foreach (cell, bounds)
	{
		Oid operator= get_opfamily_member(btree_family(key->type), key->type, key->type, strategy);
		Expr *clause = make_opclause(operator, BOOLOID, false, copyObject(key->column),
									 lfirst(cell), InvalidOid, InvalidOid);
		RestrictInfo *info;

		set_opfuncid((OpExpr *) clause);
		info = make_implied_restrictinfo(key->root, clause, origin);
		/* A scan that uses it gets all the outer values that its origin needs. */
		info->clause_relids = bms_union(info->clause_relids, origin->clause_relids);
		/* It serves an index or prunes, and is never a filter. */
		info->eval_cost = (QualCost){0};
		clauses = lappend(clauses, info);
	}
	return clauses;
}

List *
range_clauses(const TimeKey *key, const KeyRange *range, const RestrictInfo *origin)
{
	int16 below = key->type == UUIDOID ? BTLessStrategyNumber : BTLessEqualStrategyNumber;

	return list_concat(compare_key(key, BTGreaterEqualStrategyNumber, range->lower, origin),
					   compare_key(key, below, range->upper, origin));
}
