/*
 * PostgreSQL's text for a definition spells out the old types: on each NULL, and in casts that it
 * added itself. This takes them off the tree wherever they meet a moved column.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/uuid.h"

#include "pg/migration/uses.h"

PG_FUNCTION_INFO_V1(timeid_retyped);

typedef struct Retyping
{
	Uses uses;
	bool is_index_key;
	bool is_to_uuid; /* else the old types still fit, and a cast is all that they cost */
	bool is_changed;
} Retyping;

static bool
is_id(const Retyping *retyping, const void *expression)
{
	return list_member_ptr(retyping->uses.ids, expression);
}

static Node *
without_casts(Node *node)
{
	if (IsA(node, RelabelType))
		return without_casts((Node *) ((RelabelType *) node)->arg);
	if (IsA(node, ArrayCoerceExpr))
		return without_casts((Node *) ((ArrayCoerceExpr *) node)->arg);
	if (IsA(node, FuncExpr) && (((FuncExpr *) node)->funcformat == COERCE_IMPLICIT_CAST ||
								((FuncExpr *) node)->funcformat == COERCE_EXPLICIT_CAST))
		return without_casts(linitial(((FuncExpr *) node)->args));
	return node;
}

static bool
is_empty_array(const Node *node)
{
	const Const *constant = (const Const *) node;

	if (IsA(node, ArrayExpr))
		return ((const ArrayExpr *) node)->elements == NIL;
	return IsA(node, Const) && type_is_array(constant->consttype) &&
		   ARR_NDIM(DatumGetArrayTypeP(constant->constvalue)) == 0;
}

/* For an expression that stands beside an id. */
static void *
retyped_neighbor(Retyping *retyping, void *expression)
{
	Node *bare = without_casts(expression);
	bool is_null = IsA(bare, Const) && ((Const *) bare)->constisnull;
	Const *retyped;

	if (is_null || is_empty_array(bare))
		retyped = makeConst(UNKNOWNOID, -1, InvalidOid, -2, CStringGetDatum("{}"), is_null, false);
	/* A constant that stands for NULL in a unique index only has to be nobody's key. */
	else if (IsA(bare, Const) && retyping->is_index_key && retyping->is_to_uuid)
		retyped = makeConst(UUIDOID, -1, InvalidOid, UUID_LEN, PointerGetDatum(palloc0(UUID_LEN)),
							false, false);
	else
		return expression;
	retyping->is_changed = true;
	return retyped;
}

static void
retype_neighbors(Retyping *retyping, List *expressions)
{
	ListCell *cell;

	foreach (cell, expressions)
		lfirst(cell) = retyped_neighbor(retyping, lfirst(cell));
}

/* The casts between two varchars would compare two uuids as text, which no index serves. */
static void
retype_comparison(Retyping *retyping, List *operands)
{
	bool is_left_id = is_id(retyping, linitial(operands));
	bool is_right_id = is_id(retyping, llast(operands));
	ListCell *cell;

	if (is_left_id != is_right_id)
		retype_neighbors(retyping, operands);
	foreach (cell, is_left_id && is_right_id ? operands : NIL)
	{
		if (!IsA(lfirst(cell), RelabelType))
			continue;
		lfirst(cell) = ((RelabelType *) lfirst(cell))->arg;
		retyping->is_changed = true;
	}
}

static void
retype_case(Retyping *retyping, CaseExpr *choice)
{
	ListCell *cell;

	choice->defresult = retyped_neighbor(retyping, choice->defresult);
	foreach (cell, choice->args)
		lfirst_node(CaseWhen, cell)->result =
			retyped_neighbor(retyping, lfirst_node(CaseWhen, cell)->result);
}

static void
retype_for_uuid(Retyping *retyping, Node *node)
{
	if (IsA(node, OpExpr) || IsA(node, DistinctExpr) || IsA(node, NullIfExpr))
	{
		if (exprType(node) == BOOLOID || is_id(retyping, node))
			retype_comparison(retyping, ((OpExpr *) node)->args);
	}
	else if (list_member_ptr(retyping->uses.empty_outputs, node))
		((TargetEntry *) node)->expr = retyped_neighbor(retyping, ((TargetEntry *) node)->expr);
	else if (!is_id(retyping, node))
		return;
	else if (IsA(node, CoalesceExpr))
		retype_neighbors(retyping, ((CoalesceExpr *) node)->args);
	else if (IsA(node, ArrayExpr))
		retype_neighbors(retyping, ((ArrayExpr *) node)->elements);
	else if (IsA(node, WindowFunc))
		retype_neighbors(retyping, ((WindowFunc *) node)->args);
	else if (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcformat == COERCE_EXPLICIT_CALL)
		retype_neighbors(retyping, ((FuncExpr *) node)->args);
}

static bool
retype(Node *node, void *context)
{
	Retyping *retyping = context;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, retype, context, QTW_IGNORE_JOINALIASES);
	if (IsA(node, CaseExpr) && is_id(retyping, node))
		retype_case(retyping, (CaseExpr *) node);
	else if (retyping->is_to_uuid)
		retype_for_uuid(retyping, node);
	return expression_tree_walker(node, retype, context);
}

/* retyped(..., new type): NULL if it needs no change. The result is fit only to be deparsed. */
Datum
timeid_retyped(PG_FUNCTION_ARGS)
{
	Retyping retyping = {find_uses(fcinfo), PG_GETARG_BOOL(4), PG_GETARG_OID(5) == UUIDOID, false};

	retype(retyping.uses.tree, &retyping);
	if (!retyping.is_changed)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(nodeToString(retyping.uses.tree)));
}
