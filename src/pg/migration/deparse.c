/* Has PostgreSQL write a stored expression as it would read if the columns had other names. */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/plannodes.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

PG_FUNCTION_INFO_V1(timeid_deparse_renamed);

static List *
context_with_names(Oid table, ArrayType *names)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);
	PlannedStmt *statement = makeNode(PlannedStmt);
	ArrayIterator iterator = array_create_iterator(names, 0, NULL);
	char *alias = get_rel_name(table);
	List *columns = NIL;
	Datum name;
	bool is_null;

	while (array_iterate(iterator, &name, &is_null))
		columns = lappend(columns, makeString(is_null ? "" : TextDatumGetCString(name)));
	entry->rtekind = RTE_RELATION;
	entry->relid = table;
	entry->relkind = RELKIND_RELATION;
	entry->alias = entry->eref = makeAlias(alias, columns);
	statement->rtable = list_make1(entry);
	return deparse_context_for_plan_tree(statement, list_make1(alias));
}

/* One element for each expression, since an index's are stored as a list. */
Datum
timeid_deparse_renamed(PG_FUNCTION_ARGS)
{
	Node *tree = stringToNode(text_to_cstring(PG_GETARG_TEXT_PP(0)));
	ArrayBuildState *texts = initArrayResult(TEXTOID, CurrentMemoryContext, false);
	List *expressions;
	List *context;
	ListCell *expression;

	/* It refuses a tree that is no expression on this table. */
	DirectFunctionCall2(pg_get_expr, PG_GETARG_DATUM(0), PG_GETARG_DATUM(1));

	context = context_with_names(PG_GETARG_OID(1), PG_GETARG_ARRAYTYPE_P(2));
	expressions = tree == NULL || IsA(tree, List) ? (List *) tree : list_make1(tree);
	foreach (expression, expressions)
		accumArrayResult(
			texts,
			CStringGetTextDatum(deparse_expression(lfirst(expression), context, false, false)),
			false, TEXTOID, CurrentMemoryContext);
	return makeArrayResult(texts, CurrentMemoryContext);
}
