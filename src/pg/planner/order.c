#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "rewrite/rewriteManip.h"
#include "utils/rel.h"

#include "pg/planner/filters.h"
#include "pg/planner/order.h"
#include "pg/planner/partitions.h"
#include "pg/planner/scans.h"
#include "pg/support/compat_planner.h"
#include "pg/support/compat_storage.h"

/* Two estimates of the same rows may differ by this factor. */
#define ESTIMATE_NOISE 1.2

/* A column of the order that the query wants. */
typedef struct SortColumn
{
	PathKey *pathkey; /* NULL if there is none */
	EquivalenceMember *member;
} SortColumn;

typedef struct TimeOrder
{
	const TimeKey *key;
	SortColumn by_time;
	SortColumn by_key;
	bool is_never_null;
} TimeOrder;

static SortColumn
find_sort_column(const TimeKey *key, bool (*matches)(const TimeKey *, Node *))
{
	ListCell *sort;
	ListCell *cell;

	foreach (sort, key->root->query_pathkeys)
	{
		PathKey *pathkey = lfirst(sort);

		foreach (cell, equivalence_members(pathkey->pk_eclass, key->rel))
		{
			EquivalenceMember *member = lfirst(cell);

			if (bms_equal(member->em_relids, key->rel->relids) &&
				matches(key, (Node *) member->em_expr))
				return (SortColumn){pathkey, member};
		}
	}
	return (SortColumn){0};
}

static bool
checks_time(const TimeKey *key, const char *stored_check)
{
	/* Each partition has the same, and reading it would be a tenth of the planning. */
	static char last_found[1024];
	static AttrNumber last_column = InvalidAttrNumber;
	Node *check;
	ListCell *cell;

	if (key->attnum == last_column && strcmp(stored_check, last_found) == 0)
		return true;
	check = stringToNode(stored_check);
	ChangeVarNodes(check, 1, (int) key->rel->relid, 0);
	foreach (cell, make_ands_implicit((Expr *) check))
	{
		if (requires_time(key, lfirst(cell)))
		{
			snprintf(last_found, sizeof(last_found), "%s", stored_check);
			last_column = key->attnum;
			return true;
		}
	}
	return false;
}

/* A UUID of another version lies among the others, while its NULL time sorts at one end. */
static bool
sorts_like_its_time(const TimeKey *key, const KeyRange *range, bool *never_null)
{
	Relation table;
	const TupleConstr *rules;
	bool sorts_alike = key->type == INT8OID;

	*never_null = range->has_time;
	if (range->has_time)
		return true;

	table = open_key_table(key);
	*never_null = is_never_null(RelationGetDescr(table), key->attnum - 1);
	rules = RelationGetDescr(table)->constr;
	for (int i = 0; !sorts_alike && rules != NULL && i < rules->num_check; i++)
		sorts_alike = rules->check[i].ccvalid && checks_time(key, rules->check[i].ccbin);
	table_close(table, NoLock);
	return sorts_alike;
}

static void *
copy_array(const void *array, int count, size_t item_size)
{
	return memcpy(palloc(count * item_size), array, count * item_size);
}

/* The order of the index if it had `column` in the key's place. */
static List *
pathkeys_with(const TimeOrder *order, const IndexOptInfo *index, SortColumn column,
			  ScanDirection direction)
{
	int place = place_in_index(order->key, index);
	int count = index->nkeycolumns;
	IndexOptInfo changed = *index;

	if (column.pathkey != NULL)
	{
		changed.indextlist = list_copy(index->indextlist);
		lfirst(list_nth_cell(changed.indextlist, place)) =
			makeTargetEntry(column.member->em_expr, (AttrNumber) (place + 1), NULL, false);
		changed.opcintype = copy_array(index->opcintype, count, sizeof(Oid));
		changed.opcintype[place] = column.member->em_datatype;
		changed.sortopfamily = copy_array(index->sortopfamily, count, sizeof(Oid));
		changed.sortopfamily[place] = btree_family(column.member->em_datatype);
		changed.nulls_first = copy_array(index->nulls_first, count, sizeof(bool));
		if (order->is_never_null)
			changed.nulls_first[place] =
				column.pathkey->pk_nulls_first != ScanDirectionIsBackward(direction);
	}
	return build_index_pathkeys(order->key->root, &changed, direction);
}

/* An index on (a, key, b) is in the order (a, time, key, b). NIL if that is of no use. */
static List *
time_pathkeys(const TimeOrder *order, const IndexOptInfo *index, ScanDirection direction)
{
	List *pathkeys = pathkeys_with(order, index, order->by_time, direction);

	while (pathkeys != NIL && llast(pathkeys) != order->by_time.pathkey)
		pathkeys = list_delete_last(pathkeys);
	if (pathkeys == NIL)
		return NIL;

	if (order->by_key.pathkey != NULL)
		pathkeys =
			list_concat_unique_ptr(pathkeys, pathkeys_with(order, index, order->by_key, direction));
	pathkeys = truncate_useless_pathkeys(order->key->root, order->key->rel, pathkeys);
	return list_member_ptr(pathkeys, order->by_time.pathkey) ? pathkeys : NIL;
}

static List *
pathkeys_either_way(const TimeOrder *order, const IndexOptInfo *index, ScanDirection *direction)
{
	int place = place_in_index(order->key, index);

	if (place < 0)
		return NIL;
	*direction = is_descending(order->by_time.pathkey) == index->reverse_sort[place]
					 ? ForwardScanDirection
					 : BackwardScanDirection;
	return time_pathkeys(order, index, *direction);
}

static IndexPath *
ordered_scan(const TimeKey *key, IndexOptInfo *index, List *restrictions, List *pathkeys,
			 ScanDirection direction)
{
	IndexScans scans = make_index_scans(key->root, key->rel, list_make1(index),
										(ScanClauses){restrictions, NIL}, true);
	List *clauses = NIL;
	bool is_index_only = false;
	bool applies = index->indpred == NIL;
	ListCell *cell;

	/* Where no clause fits the index, there may be no scan to take them from. */
	foreach (cell, scans.paths)
	{
		IndexPath *scan = lfirst(cell);

		if (IsA(scan, IndexPath) && scan->path.param_info == NULL)
		{
			clauses = scan->indexclauses;
			is_index_only = scan->path.pathtype == T_IndexOnlyScan;
			applies = true;
		}
	}
	if (!applies)
		return NULL;
	return create_index_path(key->root, index, clauses, NIL, NIL, pathkeys, direction,
							 is_index_only, NULL, 1, false);
}

static List *
ordered_scans(const TimeOrder *order, List *restrictions)
{
	List *scans = NIL;
	ListCell *cell;

	foreach (cell, order->key->rel->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);
		ScanDirection direction;
		List *pathkeys = pathkeys_either_way(order, index, &direction);
		IndexPath *scan;

		if (pathkeys == NIL)
			continue;
		scan = ordered_scan(order->key, index, restrictions, pathkeys, direction);
		if (scan != NULL)
			scans = lappend(scans, scan);
	}
	return scans;
}

/* The share of the table that the most selective of those in the order of time would read. */
static Selectivity
least_share_read(const TimeOrder *order, List *paths)
{
	Selectivity least = 1;
	ListCell *cell;

	foreach (cell, paths)
	{
		IndexPath *scan = lfirst(cell);

		if (IsA(scan, IndexPath) && scan->path.param_info == NULL &&
			list_member_ptr(scan->path.pathkeys, order->by_time.pathkey))
			least = Min(least, scan->indexselectivity);
	}
	return least;
}

/* The part of a range that fails the conditions on the time, as between the arms of an OR. */
static double
unwanted_part(const TimeKey *key, RangeShares shares)
{
	Selectivity wanted = 1;
	ListCell *cell;

	/* They are not independent, so only the narrowest counts. */
	foreach (cell, key->rel->baserestrictinfo)
	{
		if (mentions_time(key, (Node *) lfirst_node(RestrictInfo, cell)->clause))
		{
			Selectivity share = clause_selectivity(key->root, lfirst(cell), 0, JOIN_INNER, NULL);

			wanted = Min(wanted, share);
		}
	}
	if (wanted * ESTIMATE_NOISE >= shares.timed)
		wanted = shares.timed;
	return 1 - wanted / (shares.timed + shares.timeless);
}

/*
 * The planner expects the rows that fail a filter to be spread evenly. These may all come before
 * the first wanted one, and each random UUID lies on another page.
 */
static void
charge_for_unwanted_keys(const TimeKey *key, IndexPath *scan, RangeShares shares)
{
	Path *path = &scan->path;
	Selectivity in_range = shares.timed + shares.timeless;
	double random_keys;

	if (in_range <= 0)
		return;
	random_keys = key->rel->tuples * scan->indexselectivity * shares.timeless / in_range;
	path->startup_cost += unwanted_part(key, shares) * (path->total_cost - path->startup_cost);
	if (path->pathtype != T_IndexOnlyScan)
	{
		path->startup_cost += random_keys * seq_page_cost;
		path->total_cost += random_keys * seq_page_cost;
	}
}

static bool
find_time_order(const TimeKey *key, const KeyRange *range, TimeOrder *order)
{
	*order = (TimeOrder){key, find_sort_column(key, is_time), find_sort_column(key, is_key), false};
	return order->by_time.pathkey != NULL && bms_is_empty(key->rel->lateral_relids) &&
		   sorts_like_its_time(key, range, &order->is_never_null);
}

bool
add_ordered_paths(const TimeKey *key, List *restrictions, const KeyRange *range, RangeShares shares)
{
	TimeOrder order;
	List *scans;
	Selectivity least;
	ListCell *cell;

	if (!find_time_order(key, range, &order) || (!range->has_time && may_merge_negative_keys(key)))
		return false;

	/*
	 * Under a LIMIT the planner likes to filter the primary key, as its rows lie in order, though
	 * (tenant, time) would find them directly. For a tenant with no recent rows that reads them
	 * all.
	 */
	scans = ordered_scans(&order, restrictions);
	least = least_share_read(&order, list_concat_copy(scans, key->rel->pathlist));
	foreach (cell, scans)
	{
		IndexPath *scan = lfirst(cell);

		if (scan->indexselectivity > least * ESTIMATE_NOISE)
			continue;
		charge_for_unwanted_keys(key, scan, shares);
		add_path(key->rel, with_time_filters(key, range, &scan->path));
	}
	return scans != NIL;
}

List *
order_by_time(const TimeKey *key, const KeyRange *range, const IndexOptInfo *index,
			  ScanDirection *direction)
{
	TimeOrder order;

	if (!find_time_order(key, range, &order))
		return NIL;
	return pathkeys_either_way(&order, index, direction);
}
