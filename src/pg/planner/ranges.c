#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "pg/planner/bounds.h"
#include "pg/planner/ranges.h"
#include "pg/support/compat.h"
#include "pg/support/compat_planner.h"
#include "pg/support/members.h"

#define MAX_ARGUMENTS 4

typedef struct TimeFunction
{
	const char *name;
	PGFunction code;
	Oid result_type;
} TimeFunction;

static const TimeFunction first_uuid_from = {"first_uuid_from", timeid_first_uuid_from, UUIDOID};
static const TimeFunction first_snowflake_from = {"first_snowflake_from",
												  timeid_first_snowflake_from, INT8OID};
static const TimeFunction last_snowflake_before = {"last_snowflake_before",
												   timeid_last_snowflake_before, INT8OID};
static const TimeFunction just_after = {"just_after", timeid_just_after, TIMESTAMPTZOID};
static const TimeFunction uuid_at_cursor = {"key_at_cursor", timeid_uuid_at_cursor, UUIDOID};
static const TimeFunction snowflake_at_cursor = {"key_at_cursor", timeid_snowflake_at_cursor,
												 INT8OID};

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

/* A call of a function in _timeid; NULL if it is forbidden, or an argument is NULL. */
static Expr *
call_internal(const TimeKey *key, const char *name, List *arguments)
{
	Oid types[MAX_ARGUMENTS];
	Oid function;

	if (list_member_ptr(arguments, NULL))
		return NULL;
	for (int i = 0; i < list_length(arguments); i++)
		types[i] = exprType(list_nth(arguments, i));
	function = find_internal_function(name, list_length(arguments), types);
	if (!may_add_call(key->root, function))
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
is_known(const Expr *value)
{
	return value != NULL && IsA(value, Const) && !((const Const *) value)->constisnull;
}

/* Folds constants here: the planner would start an executor for them, which a short query feels. */
static Expr *
apply(const TimeKey *key, const TimeFunction *function, List *arguments)
{
	LOCAL_FCINFO(call, MAX_ARGUMENTS);
	Const *result;

	InitFunctionCallInfoData(*call, NULL, (short) list_length(arguments), InvalidOid, NULL, NULL);
	for (int i = 0; i < list_length(arguments); i++)
	{
		if (!is_known(list_nth(arguments, i)))
			return (Expr *) eval_const_expressions(
				key->root, (Node *) call_internal(key, function->name, arguments));
		call->args[i] = (NullableDatum){list_nth_node(Const, arguments, i)->constvalue, false};
	}
	result = makeNullConst(function->result_type, -1, InvalidOid);
	result->constvalue = function->code(call);
	result->constisnull = call->isnull;
	return (Expr *) result;
}

static bool
add_bound(List **bounds, Expr *bound)
{
	if (bound != NULL)
		*bounds = lappend(*bounds, bound);
	return bound != NULL;
}

/* Times from `since` on, and before `until`. The strategy says which of the two count. */
static bool
narrow_by_times(const TimeKey *key, KeyRange *range, int strategy, Expr *since, Expr *until)
{
	bool is_uuid = key->type == UUIDOID;
	const TimeFunction *lower = is_uuid ? &first_uuid_from : &first_snowflake_from;
	const TimeFunction *upper = is_uuid ? &first_uuid_from : &last_snowflake_before;

	range->has_time = true;
	if (strategy >= BTEqualStrategyNumber &&
		!add_bound(&range->lower, apply(key, lower, list_make1(since))))
		return false;
	return strategy > BTEqualStrategyNumber ||
		   add_bound(&range->upper, apply(key, upper, list_make1(until)));
}

void
narrow_by_key(const TimeKey *key, KeyRange *range, int strategy, Expr *value)
{
	value = without_domain(value);
	if (exprType((Node *) value) != key->type)
		return;
	if (strategy >= BTEqualStrategyNumber)
		range->lower = lappend(range->lower, value);
	if (strategy == BTLessStrategyNumber ||
		(strategy <= BTEqualStrategyNumber && key->type == INT8OID))
		range->upper = lappend(range->upper, value);
}

static Expr *
as_timestamptz(const TimeKey *key, Expr *value)
{
	Expr *time = without_domain(value);

	if (exprType((Node *) time) == TIMESTAMPTZOID)
		return time;
	return call_internal(key, "as_timestamptz", list_make1(time));
}

bool
narrow_by_cursor(const TimeKey *key, KeyRange *range, int strategy, Expr *time, Expr *value)
{
	bool is_uuid = key->type == UUIDOID;
	Expr *id = without_domain(value);

	if (exprType((Node *) id) != key->type || (is_uuid && strategy == BTLessEqualStrategyNumber))
		return false;
	range->has_time = true;
	return add_bound(strategy < BTEqualStrategyNumber ? &range->upper : &range->lower,
					 apply(key, is_uuid ? &uuid_at_cursor : &snowflake_at_cursor,
						   list_make2(as_timestamptz(key, time), id)));
}

bool
narrow_by_time(const TimeKey *key, KeyRange *range, int strategy, Expr *value)
{
	bool divides_at_value =
		strategy == BTLessStrategyNumber || strategy == BTGreaterEqualStrategyNumber;
	Expr *at = as_timestamptz(key, value);
	Expr *after;

	if (divides_at_value)
		return narrow_by_times(key, range, strategy, at, at);

	after = apply(key, &just_after, list_make1(at));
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
	/* A day that the session's zone skipped begins at the same time as the next. */
	int skipped = type == TIMESTAMPTZOID && zone != NULL;

	/* Whether the day of a timestamp passes depends on its time. The filter decides. */
	if (type != DATEOID)
	{
		day = make_call(type == TIMESTAMPOID ? DATE_OF_TIMESTAMP : DATE_OF_TIMESTAMPTZ,
						list_make1(day));
		excludes_day = false;
	}
	return narrow_by_times(key, range, strategy,
						   midnight(key, day, excludes_day - skipped, false, zone),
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
	FmgrInfo *compare = &lookup_type_cache(key->type, TYPECACHE_CMP_PROC_FINFO)->cmp_proc_finfo;
	int sign = operation == IS_GREATEST ? 1 : -1;
	MinMaxExpr *extreme = makeNode(MinMaxExpr);
	Const *known = NULL;
	ListCell *cell;

	foreach (cell, values)
	{
		Const *value = lfirst(cell);

		if (!is_known((Expr *) value))
			extreme->args = lappend(extreme->args, value);
		else if (known == NULL || sign * DatumGetInt32(FunctionCall2(compare, value->constvalue,
																	 known->constvalue)) >
									  0)
			known = value;
	}
	if (known != NULL)
		extreme->args = lappend(extreme->args, known);
	if (list_length(extreme->args) <= 1)
		return extreme->args == NIL ? NULL : linitial(extreme->args);

	extreme->minmaxtype = key->type;
	extreme->op = operation;
	extreme->location = -1;
	return (Expr *) extreme;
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
	if (!list_member_ptr(lower, NULL))
		add_bound(&range->lower, extreme_of(key, IS_LEAST, lower));
	if (!list_member_ptr(upper, NULL))
		add_bound(&range->upper, extreme_of(key, IS_GREATEST, upper));
	range->has_time = true;
}

void
exclude_negative_keys(const TimeKey *key, KeyRange *range)
{
	if (key->type == INT8OID && range->lower == NIL && range->upper != NIL)
		range->lower = list_make1(makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
											Int64GetDatum(0), false, FLOAT8PASSBYVAL));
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
		Oid opno = get_opfamily_member(btree_family(key->type), key->type, key->type, strategy);
		Expr *clause = make_opclause(opno, BOOLOID, false, copyObject(key->column), lfirst(cell),
									 InvalidOid, InvalidOid);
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
