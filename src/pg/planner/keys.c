#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/pg_am.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/pathnode.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "pg/planner/keys.h"
#include "pg/snowflake/settings.h"
#include "pg/support/compat_planner.h"

typedef struct KeySearch
{
	PlannerInfo *root;
	RelOptInfo *rel;
	List *keys;
	Node *last_call; /* an OR can repeat it many times */
} KeySearch;

/* The column under any relabeling; NULL if it is anything else. */
static Var *
column_of(Node *node, const RelOptInfo *rel)
{
	while (IsA(node, RelabelType))
		node = (Node *) ((RelabelType *) node)->arg;
	if (!IsA(node, Var) || (Index) ((Var *) node)->varno != rel->relid ||
		((Var *) node)->varlevelsup != 0)
		return NULL;
	return (Var *) node;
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

static TimeKey *
add_key(KeySearch *search, Node *argument)
{
	Var *column = column_of(argument, search->rel);
	TimeKey *key;
	ListCell *cell;

	foreach (cell, search->keys)
	{
		if (is_key(lfirst(cell), argument))
			return lfirst(cell);
	}

	key = palloc0(sizeof(TimeKey));
	key->root = search->root;
	key->rel = search->rel;
	key->attnum = column->varattno;
	key->type = exprType(argument);
	/* A new one, since the query's may stand above an outer join. */
	key->column = (Expr *) makeVar(column->varno, key->attnum, column->vartype, -1, InvalidOid, 0);
	if (column->vartype != key->type)
		key->column =
			(Expr *) makeRelabelType(key->column, key->type, -1, InvalidOid, COERCE_IMPLICIT_CAST);
	search->keys = lappend(search->keys, key);
	return key;
}

static bool
search_keys(Node *node, KeySearch *search)
{
	FuncExpr *call = (FuncExpr *) node;

	if (node == NULL)
		return false;
	if (IsA(node, RestrictInfo))
		return search_keys((Node *) ((RestrictInfo *) node)->clause, search);

	if (IsA(node, FuncExpr) && call->funcid >= FirstNormalObjectId && call->args != NIL &&
		column_of(linitial(call->args), search->rel) != NULL && !equal(node, search->last_call))
	{
		Oid support = get_func_support(call->funcid);

		search->last_call = node;
		if (has_entry_point(support, "timeid_time_support") && key_ranges_are_enabled())
			add_key(search, linitial(call->args))->time_function = call->funcid;
		else if (has_entry_point(support, "timeid_created_in_support"))
			add_key(search, linitial(call->args))->created_in_function = call->funcid;
	}
	return expression_tree_walker(node, search_keys, search);
}

List *
find_keys(PlannerInfo *root, RelOptInfo *rel, Node *where)
{
	KeySearch search = {root, rel, NIL, NULL};

	search_keys(where, &search);
	return search.keys;
}

List *
find_relation_keys(PlannerInfo *root, RelOptInfo *rel)
{
	List *where = list_concat_copy(rel->baserestrictinfo, rel->joininfo);

	/* Sorts and equijoins */
	for (int i = -1; (i = bms_next_member(rel->eclass_indexes, i)) >= 0;)
	{
		ListCell *cell;

		foreach (cell, equivalence_members(list_nth(root->eq_classes, i), rel))
		{
			EquivalenceMember *member = lfirst(cell);

			if (bms_equal(member->em_relids, rel->relids))
				where = lappend(where, member->em_expr);
		}
	}
	return find_keys(root, rel, (Node *) where);
}

bool
is_key(const TimeKey *key, Node *node)
{
	Var *column = column_of(node, key->rel);

	return column != NULL && column->varattno == key->attnum;
}

static bool
is_call_on_key(const TimeKey *key, Node *node, Oid function)
{
	FuncExpr *call = (FuncExpr *) node;

	return IsA(node, FuncExpr) && call->funcid == function && is_key(key, linitial(call->args));
}

bool
is_time(const TimeKey *key, Node *node)
{
	return is_call_on_key(key, node, key->time_function);
}

bool
is_created_in(const TimeKey *key, Node *node)
{
	return is_call_on_key(key, node, key->created_in_function);
}

static bool
search_time(Node *node, TimeKey *key)
{
	if (node == NULL)
		return false;
	return is_time(key, node) || is_created_in(key, node) ||
		   expression_tree_walker(node, search_time, key);
}

bool
mentions_time(const TimeKey *key, Node *node)
{
	return search_time(node, unconstify(TimeKey *, key));
}

bool
requires_time(const TimeKey *key, Node *node)
{
	FuncExpr *call = (FuncExpr *) node;
	NullTest *test = (NullTest *) node;

	if (IsA(node, NullTest))
		return test->nulltesttype == IS_NOT_NULL && is_time(key, (Node *) test->arg);
	return IsA(node, FuncExpr) && list_length(call->args) == 1 &&
		   is_key(key, linitial(call->args)) && has_entry_point(call->funcid, "timeid_is_uuidv7");
}

Relation
open_key_table(const TimeKey *key)
{
	return table_open(planner_rt_fetch(key->rel->relid, key->root)->relid, NoLock);
}

RelOptInfo *
parent_of(PlannerInfo *root, const RelOptInfo *rel)
{
	return find_base_rel(root, (int) root->append_rel_array[rel->relid]->parent_relid);
}

/* It shares its expressions with the original. */
RestrictInfo *
copy_restrictinfo(const RestrictInfo *info)
{
	return memcpy(palloc(sizeof(RestrictInfo)), info, sizeof(RestrictInfo));
}

Oid
btree_family(Oid type)
{
	return lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
}

int
place_in_index(const TimeKey *key, const IndexOptInfo *index)
{
	for (int place = 0; index->relam == BTREE_AM_OID && place < index->nkeycolumns; place++)
	{
		if (index->indexkeys[place] == key->attnum &&
			index->opfamily[place] == btree_family(key->type))
			return place;
	}
	return -1;
}
