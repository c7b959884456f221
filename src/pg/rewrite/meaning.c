/*
 * What a stored definition is made of: its operators, functions, collations and constants. Casts
 * and the choice among built-in types are left out, since a moved column changes just those.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"

#include "pg/support/datum.h"
#include "pg/support/sql_call.h"

PG_FUNCTION_INFO_V1(timeid_meaning_of);

typedef struct Meaning
{
	ArrayBuildState *parts;
	List *operators;
} Meaning;

static void
add_part(Meaning *meaning, const char *part)
{
	accumArrayResult(meaning->parts, CStringGetTextDatum(part), false, TEXTOID,
					 CurrentMemoryContext);
}

static void
add_operator(Meaning *meaning, Oid opno)
{
	Oid result = get_op_rettype(opno);

	if (opno >= FirstNormalObjectId)
	{
		meaning->operators = list_append_unique_oid(meaning->operators, opno);
		add_part(meaning, psprintf("operator %s", format_operator_qualified(opno)));
	}
	/* The sum of integers is a bigint, but that of bigints is a numeric. */
	else if (strcmp(get_opname(opno), "/") == 0 &&
			 (result == INT2OID || result == INT4OID || result == INT8OID))
		add_part(meaning, "an integer division");
	else if (strcmp(get_opname(opno), "<<") == 0)
		add_part(meaning, psprintf("a shift within the bits of %s", format_type_be(result)));
	else
		add_part(meaning, psprintf("the built-in operator %s", get_opname(opno)));
}

static bool
shows_width(const char *function)
{
	return strcmp(function, "to_hex") == 0 || strcmp(function, "to_oct") == 0 ||
		   strcmp(function, "to_bin") == 0;
}

/* Any other overload for the new type is taken for the same function. */
static void
add_function(Meaning *meaning, Oid function)
{
	char *name = quote_qualified_identifier(get_namespace_name(get_func_namespace(function)),
											get_func_name(function));
	Oid *types;
	int count;

	get_func_signature(function, &types, &count);
	add_part(meaning, psprintf("function %s", name));
	for (int i = 0; i < count; i++)
	{
		if (getBaseType(types[i]) >= FirstNormalObjectId || shows_width(get_func_name(function)))
			add_part(meaning,
					 psprintf("function %s for %s", name, format_type_be_qualified(types[i])));
	}
}

static void
add_constant(Meaning *meaning, const Const *constant)
{
	Oid output;
	bool is_varlena;

	if (constant->constisnull)
		return;
	getTypeOutputInfo(constant->consttype, &output, &is_varlena);
	add_part(meaning,
			 psprintf("the constant %s",
					  quote_literal_cstr(OidOutputFunctionCall(output, constant->constvalue))));
}

static bool
is_whole_row(const void *node)
{
	return IsA(node, Var) && ((const Var *) node)->varattno == InvalidAttrNumber;
}

static void
add_orders(Meaning *meaning, const List *clauses)
{
	ListCell *cell;

	foreach (cell, clauses)
		add_operator(meaning, lfirst_node(SortGroupClause, cell)->sortop);
}

static bool
add_parts(Node *node, void *context)
{
	Meaning *meaning = context;
	ListCell *cell;

	switch (node == NULL ? T_Invalid : nodeTag(node))
	{
		case T_Query:
			add_orders(meaning, ((Query *) node)->sortClause);
			return query_tree_walker((Query *) node, add_parts, context, QTW_IGNORE_JOINALIASES);
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
			add_operator(meaning, ((OpExpr *) node)->opno);
			break;
		case T_ScalarArrayOpExpr:
			add_operator(meaning, ((ScalarArrayOpExpr *) node)->opno);
			break;
		case T_RowCompareExpr:
			foreach (cell, ((RowCompareExpr *) node)->opnos)
				add_operator(meaning, lfirst_oid(cell));
			break;
		case T_FuncExpr:
			if (((FuncExpr *) node)->funcformat == COERCE_IMPLICIT_CAST ||
				((FuncExpr *) node)->funcformat == COERCE_EXPLICIT_CAST)
				return add_parts(linitial(((FuncExpr *) node)->args), context);
			add_function(meaning, ((FuncExpr *) node)->funcid);
			break;
		case T_Aggref:
			add_function(meaning, ((Aggref *) node)->aggfnoid);
			break;
		case T_WindowFunc:
			add_function(meaning, ((WindowFunc *) node)->winfnoid);
			break;
		case T_CollateExpr:
			add_part(meaning,
					 psprintf("collation %s", get_collation_name(((CollateExpr *) node)->collOid)));
			break;
		case T_Const:
			add_constant(meaning, (Const *) node);
			break;
		case T_ArrayExpr:
			if (((ArrayExpr *) node)->elements == NIL)
				add_part(meaning, "the constant '{}'");
			break;
		case T_NullTest:
			if (!is_whole_row(((NullTest *) node)->arg))
				break;
			add_part(meaning, "a test of a whole row");
			return false;
		case T_Var:
			if (is_whole_row(node))
				add_part(meaning, "a whole row");
			break;
		default:
			break;
	}
	return expression_tree_walker(node, add_parts, context);
}

/* meaning_of(definition): its parts in words, and those of its operators that are not built in */
Datum
timeid_meaning_of(PG_FUNCTION_ARGS)
{
	Meaning meaning = {initArrayResult(TEXTOID, CurrentMemoryContext, false), NIL};

	add_parts(stringToNode(text_to_cstring(PG_GETARG_TEXT_PP(0))), &meaning);
	return result_row(fcinfo,
					  (Datum[]){makeArrayResult(meaning.parts, CurrentMemoryContext),
								oid_array(meaning.operators, OIDOID)},
					  (bool[]){false, false});
}
