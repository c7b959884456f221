/*
 * Finds which columns a stored definition compares, with each other or with a constant. Where the
 * types stay compatible, nothing else would notice that only one side gets new values.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

PG_FUNCTION_INFO_V1(timeid_comparisons);

typedef struct Walk
{
	Oid table;      /* what a column outside any query belongs to */
	List *queries;  /* innermost first */
	Query *sublink; /* whose columns stand in for parameters */
	ArrayBuildState *found;
} Walk;

static char *describe_output(const Query *query, AttrNumber number);

/* "oid attnum" of the table's column, under any views. */
static char *
describe_column(Oid relid, AttrNumber number)
{
	Relation view;
	char *description = NULL;

	if (!OidIsValid(relid) || number <= 0)
		return NULL;
	if (get_rel_relkind(relid) != RELKIND_VIEW && get_rel_relkind(relid) != RELKIND_MATVIEW)
		return psprintf("%u %d", relid, number);

	check_stack_depth();
	view = relation_open(relid, AccessShareLock);
	for (int i = 0; view->rd_rules != NULL && i < view->rd_rules->numLocks; i++)
	{
		if (view->rd_rules->rules[i]->event == CMD_SELECT)
			description = describe_output(linitial(view->rd_rules->rules[i]->actions), number);
	}
	relation_close(view, AccessShareLock);
	return description;
}

static char *
describe_output(const Query *query, AttrNumber number)
{
	TargetEntry *output = get_tle_by_resno(query->targetList, number);

	return output == NULL ? NULL : describe_column(output->resorigtbl, output->resorigcol);
}

static char *
describe_var(const Walk *walk, const Var *var)
{
	Query *query;
	RangeTblEntry *source;

	if (var->varlevelsup >= (Index) list_length(walk->queries))
		return describe_column(walk->table, var->varattno);
	query = list_nth(walk->queries, (int) var->varlevelsup);
	if ((Index) var->varno > (Index) list_length(query->rtable))
		return NULL;
	source = rt_fetch(var->varno, query->rtable);
	if (source->rtekind == RTE_SUBQUERY)
		return describe_output(source->subquery, var->varattno);
	return source->rtekind == RTE_RELATION ? describe_column(source->relid, var->varattno) : NULL;
}

/* NULL for anything that is computed. */
static char *
describe(const Walk *walk, Node *node)
{
	if (IsA(node, RelabelType))
		return describe(walk, (Node *) ((RelabelType *) node)->arg);
	if (IsA(node, CoerceViaIO))
		return describe(walk, (Node *) ((CoerceViaIO *) node)->arg);
	if (IsA(node, ArrayCoerceExpr))
		return describe(walk, (Node *) ((ArrayCoerceExpr *) node)->arg);
	if (IsA(node, ArrayExpr) && ((ArrayExpr *) node)->elements != NIL)
		return describe(walk, linitial(((ArrayExpr *) node)->elements));
	if (IsA(node, Const))
		return ((Const *) node)->constisnull ? NULL : "constant";
	if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_SUBLINK && walk->sublink != NULL)
		return describe_output(walk->sublink, (AttrNumber) ((Param *) node)->paramid);
	return IsA(node, Var) ? describe_var(walk, (Var *) node) : NULL;
}

static void
note_operands(Walk *walk, List *operands)
{
	char *left = list_length(operands) == 2 ? describe(walk, linitial(operands)) : NULL;
	char *right = left != NULL ? describe(walk, lsecond(operands)) : NULL;

	if (right != NULL)
		accumArrayResult(walk->found, CStringGetTextDatum(psprintf("%s,%s", left, right)), false,
						 TEXTOID, CurrentMemoryContext);
}

static bool
find_comparisons(Node *node, void *context)
{
	Walk inner = *(Walk *) context;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
	{
		inner.queries = lcons(node, list_copy(inner.queries));
		return query_tree_walker((Query *) node, find_comparisons, &inner, 0);
	}
	if (IsA(node, SubLink))
		inner.sublink = (Query *) ((SubLink *) node)->subselect;
	else if ((IsA(node, OpExpr) || IsA(node, DistinctExpr)) && exprType(node) == BOOLOID)
		note_operands(&inner, ((OpExpr *) node)->args);
	else if (IsA(node, ScalarArrayOpExpr))
		note_operands(&inner, ((ScalarArrayOpExpr *) node)->args);
	return expression_tree_walker(node, find_comparisons, &inner);
}

Datum
timeid_comparisons(PG_FUNCTION_ARGS)
{
	Walk walk = {PG_GETARG_OID(1), NIL, NULL,
				 initArrayResult(TEXTOID, CurrentMemoryContext, false)};

	find_comparisons(stringToNode(text_to_cstring(PG_GETARG_TEXT_PP(0))), &walk);
	return makeArrayResult(walk.found, CurrentMemoryContext);
}
