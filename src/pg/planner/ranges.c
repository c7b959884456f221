/* Builds key ranges: for comparisons of a key's time, and for id_created_in(). */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "pg/planner/planner.h"
#include "pg/support/compat.h"
#include "pg/support/members.h"

PG_FUNCTION_INFO_V1(timeid_created_in_support);

Oid
btree_family(Oid type)
{
	return lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
}

/* The executor checks the privilege of every call, also of one that the user did not write. */
static bool
may_add_call(PlannerInfo *root, Oid function)
{
	if (may_execute(ACL_ID_PUBLIC, function))
		return true;
	/* An index's predicate is simplified outside any plan, once for all roles. */
	if (root == NULL || root->glob == NULL)
		return false;
	root->glob->dependsOnRole = true;
	return may_execute(GetUserId(), function);
}

/* A call of a function in _timeid; NULL if it is forbidden, or if its argument is NULL. */
static Expr *
call_internal(PlannerInfo *root, const char *name, Expr *argument)
{
	Oid type = exprType((Node *) argument);
	Oid function;

	if (argument == NULL)
		return NULL;
	function = find_internal_function(name, 1, &type);
	if (!may_add_call(root, function))
		return NULL;
	return (Expr *) makeFuncExpr(function, get_func_rettype(function),
								 list_make1(copyObject(argument)), InvalidOid, InvalidOid,
								 COERCE_EXPLICIT_CALL);
}

static Expr *
compare_key(PlannerInfo *root, Expr *key, int16 strategy, const char *bound_function, Expr *time)
{
	Oid type = exprType((Node *) key);
	Expr *bound = call_internal(root, bound_function, time);
	Expr *clause;

	if (bound == NULL)
		return NULL;
	clause =
		make_opclause(get_opfamily_member(btree_family(type), type, type, strategy), BOOLOID, false,
					  copyObject(key), (Expr *) eval_const_expressions(root, (Node *) bound),
					  InvalidOid, InvalidOid);
	set_opfuncid((OpExpr *) clause);
	return clause;
}

static Expr *
is_not_before(PlannerInfo *root, Expr *key, Expr *time)
{
	bool is_uuid = exprType((Node *) key) == UUIDOID;

	return compare_key(root, key, BTGreaterEqualStrategyNumber,
					   is_uuid ? "first_uuid_from" : "first_snowflake_from", time);
}

static Expr *
is_before(PlannerInfo *root, Expr *key, Expr *time)
{
	if (exprType((Node *) key) == UUIDOID)
		return compare_key(root, key, BTLessStrategyNumber, "first_uuid_from", time);
	return compare_key(root, key, BTLessEqualStrategyNumber, "last_snowflake_before", time);
}

List *
key_range(PlannerInfo *root, Comparison comparison, bool keeps_comparison)
{
	Expr *key = comparison.key;
	Oid time_type = getBaseType(exprType((Node *) comparison.time));
	Expr *at =
		(Expr *) makeRelabelType(comparison.time, time_type, -1, InvalidOid, COERCE_IMPLICIT_CAST);
	Expr *after;
	List *range = NIL;

	if (time_type != TIMESTAMPTZOID)
		at = call_internal(root, "as_timestamptz", at);
	after = call_internal(root, "just_after", at);

	/* Ahead of the others, whose estimates it sets. */
	if (keeps_comparison || exprType((Node *) key) == UUIDOID)
		range = lappend(range, call_internal(root, "is_in_key_range", key));
	if (comparison.strategy == BTGreaterStrategyNumber)
		range = lappend(range, is_not_before(root, key, after));
	else if (comparison.strategy >= BTEqualStrategyNumber)
		range = lappend(range, is_not_before(root, key, at));
	if (comparison.strategy == BTLessStrategyNumber)
		range = lappend(range, is_before(root, key, at));
	else if (comparison.strategy <= BTEqualStrategyNumber)
		range = lappend(range, is_before(root, key, after));
	return list_member_ptr(range, NULL) ? NIL : range;
}

/* A range names its key more than once. These are PostgreSQL's terms for inlining a function. */
static bool
may_repeat(Node *key)
{
	QualCost cost;

	if (contain_volatile_functions(key) || contain_subplans(key))
		return false;
	cost_qual_eval_node(&cost, key, NULL);
	return cost.startup + cost.per_tuple <= 10 * cpu_operator_cost;
}

/* Where there can be no range, the call stays and is evaluated for each row. */
Datum
timeid_created_in_support(PG_FUNCTION_ARGS)
{
	SupportRequestSimplify *request = (SupportRequestSimplify *) PG_GETARG_POINTER(0);
	List *arguments;
	Expr *key;
	List *since;
	List *until;

	if (!IsA(request, SupportRequestSimplify))
		PG_RETURN_POINTER(NULL);
	arguments = request->fcall->args;
	key = linitial(arguments);
	if (!may_add_call(request->root, request->fcall->funcid) || !may_repeat((Node *) key))
		PG_RETURN_POINTER(NULL);

	since = key_range(request->root,
					  (Comparison){key, BTGreaterEqualStrategyNumber, lsecond(arguments)}, false);
	until =
		key_range(request->root, (Comparison){key, BTLessStrategyNumber, lthird(arguments)}, false);
	if (since == NIL || until == NIL)
		PG_RETURN_POINTER(NULL);
	PG_RETURN_POINTER(eval_const_expressions(
		request->root, (Node *) make_andclause(list_concat_unique(since, until))));
}
