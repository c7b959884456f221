/*
 * Sorts by the key in place of its time. That only breaks ties, so it is right where no other sort
 * column would break them. min() and max() are planned as such a sort.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_clause.h"
#include "parser/parse_oper.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/rel.h"
#include "utils/typcache.h"

#include "pg/planner/planner.h"

/* 1 or -1 for the type's usual order, and 0 for any other. */
static int
direction(const SortGroupClause *sort, Oid type)
{
	TypeCacheEntry *operators = lookup_type_cache(type, TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);

	return (sort->sortop == operators->lt_opr) - (sort->sortop == operators->gt_opr);
}

static List *
keys_with_checked_time(PlannerInfo *root, Index relid)
{
	RangeTblEntry *entry = planner_rt_fetch(relid, root);
	Relation table = table_open(entry->relid, NoLock);
	TupleConstr *constraints = RelationGetDescr(table)->constr;
	List *keys = NIL;

	for (int i = 0; constraints != NULL && i < constraints->num_check; i++)
	{
		ConstrCheck *check = &constraints->check[i];
		Node *condition = stringToNode(check->ccbin);
		Expr *key;

		ChangeVarNodes(condition, 1, (int) relid, 0);
		key = key_required_to_have_time(condition, relid);
		if (key != NULL && check->ccvalid && !(check->ccnoinherit && entry->inh))
			keys = lappend(keys, key);
	}
	table_close(table, NoLock);
	return keys;
}

/* A UUID of another version lies among the others, while its NULL time sorts at one end. */
static bool
always_has_time(PlannerInfo *root, Index relid, Expr *key, List *timed_keys)
{
	ListCell *cell;

	if (exprType((Node *) key) == INT8OID)
		return true;
	foreach (cell, list_concat(keys_with_checked_time(root, relid), timed_keys))
	{
		if (is_same_column(lfirst(cell), (Node *) key, relid))
			return true;
	}
	return false;
}

static SortGroupClause *
sort_by_key(PlannerInfo *root, SortGroupClause *by_time, Expr *key)
{
	SortGroupClause *by_key = copyObject(by_time);
	TargetEntry *column = makeTargetEntry(
		copyObject(key), (AttrNumber) (list_length(root->processed_tlist) + 1), NULL, true);
	Oid less;
	Oid greater;

	root->processed_tlist = lappend(root->processed_tlist, column);
	by_key->tleSortGroupRef = assignSortGroupRef(column, root->processed_tlist);
	get_sort_group_operators(exprType((Node *) key), true, true, true, &less, &by_key->eqop,
							 &greater, &by_key->hashable);
	by_key->sortop = direction(by_time, TIMESTAMPTZOID) > 0 ? less : greater;
	return by_key;
}

static bool
sorts_rows_as_they_are(const Query *query)
{
	return !query->hasAggs && !query->hasWindowFuncs && query->groupClause == NIL &&
		   query->groupingSets == NIL && query->havingQual == NULL &&
		   query->distinctClause == NIL && query->limitOption != LIMIT_OPTION_WITH_TIES;
}

void
order_by_key(PlannerInfo *root, RelOptInfo *rel, List *timed_keys)
{
	List *sorts = root->parse->sortClause;

	for (int i = 0; i < list_length(sorts) && sorts_rows_as_they_are(root->parse); i++)
	{
		SortGroupClause *sort = list_nth(sorts, i);
		SortGroupClause *next = i + 1 < list_length(sorts) ? list_nth(sorts, i + 1) : NULL;
		Expr *key = key_of_time(get_sortgroupclause_expr(sort, root->processed_tlist), rel->relid);

		if (key == NULL || direction(sort, TIMESTAMPTZOID) == 0 ||
			has_own_index(rel, key, (Node *) root->parse->jointree) ||
			!always_has_time(root, rel->relid, key, timed_keys))
			continue;

		if (next == NULL)
			root->parse->sortClause =
				lappend(list_truncate(list_copy(sorts), i), sort_by_key(root, sort, key));
		else if (is_same_column(get_sortgroupclause_expr(next, root->processed_tlist), (Node *) key,
								rel->relid) &&
				 next->nulls_first == sort->nulls_first &&
				 direction(next, exprType((Node *) key)) == direction(sort, TIMESTAMPTZOID))
			root->parse->sortClause = list_delete_nth_cell(list_copy(sorts), i);
		return;
	}
}
