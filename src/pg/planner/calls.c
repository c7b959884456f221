#include "postgres.h"

#include "access/htup_details.h"
#include "access/sysattr.h"
#include "access/transam.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/planner/planner.h"

Var *
column_of(Node *node, Index relid)
{
	while (IsA(node, RelabelType))
		node = (Node *) ((RelabelType *) node)->arg;
	if (!IsA(node, Var) || (Index) ((Var *) node)->varno != relid ||
		((Var *) node)->varlevelsup != 0)
		return NULL;
	return (Var *) node;
}

bool
is_same_column(Node *a, Node *b, Index relid)
{
	return column_of(a, relid) != NULL && column_of(b, relid) != NULL &&
		   column_of(a, relid)->varattno == column_of(b, relid)->varattno;
}

/* By its C name, which only a superuser can give to a function. */
static bool
has_entry_point(Oid function, const char *entry_point)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	bool is_null;
	bool matches;

	if (!HeapTupleIsValid(tuple))
		return false;
	matches =
		((Form_pg_proc) GETSTRUCT(tuple))->prolang == ClanguageId &&
		strcmp(TextDatumGetCString(SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosrc, &is_null)),
			   entry_point) == 0;
	ReleaseSysCache(tuple);
	return matches;
}

static FuncExpr *
call_on_column(Node *node, Index relid)
{
	FuncExpr *call = (FuncExpr *) node;

	if (!IsA(node, FuncExpr) || call->funcid < FirstNormalObjectId ||
		list_length(call->args) != 1 || column_of(linitial(call->args), relid) == NULL)
		return NULL;
	return call;
}

Expr *
key_of_time(Node *node, Index relid)
{
	FuncExpr *call = call_on_column(node, relid);

	if (call == NULL || !has_entry_point(get_func_support(call->funcid), "timeid_time_support"))
		return NULL;
	return linitial(call->args);
}

Expr *
key_required_to_have_time(Node *node, Index relid)
{
	FuncExpr *call = call_on_column(node, relid);

	if (IsA(node, NullTest) && ((NullTest *) node)->nulltesttype == IS_NOT_NULL)
		return key_of_time((Node *) ((NullTest *) node)->arg, relid);
	if (call == NULL || !has_entry_point(call->funcid, "timeid_is_uuidv7"))
		return NULL;
	return linitial(call->args);
}

static bool
serves_time(const IndexOptInfo *index, Expr *key, const Bitmapset *conditioned)
{
	Index relid = index->rel->relid;

	for (int column = 0; column < index->nkeycolumns; column++)
	{
		Node *indexed = (Node *) list_nth_node(TargetEntry, index->indextlist, column)->expr;
		Expr *indexed_key = key_of_time(indexed, relid);

		if (indexed_key != NULL)
			return is_same_column((Node *) indexed_key, (Node *) key, relid);
		if (!bms_is_member(index->indexkeys[column] - FirstLowInvalidHeapAttributeNumber,
						   conditioned))
			break;
	}
	return false;
}

bool
has_own_index(const RelOptInfo *rel, Expr *key, Node *conditions)
{
	Bitmapset *conditioned = NULL;
	ListCell *cell;

	pull_varattnos(conditions, rel->relid, &conditioned);
	foreach (cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);
		Bitmapset *in_predicate = NULL;

		/* Whether a partial one applies is not known yet, but it cannot without such conditions. */
		pull_varattnos((Node *) index->indpred, rel->relid, &in_predicate);
		if (bms_is_subset(in_predicate, conditioned) && serves_time(index, key, conditioned))
			return true;
	}
	return false;
}
