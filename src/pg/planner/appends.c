#include "postgres.h"

#include "catalog/pg_am.h"
#include "nodes/makefuncs.h"
#include "optimizer/cost.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"

#include "pg/planner/appends.h"
#include "pg/planner/conditions.h"
#include "pg/planner/order.h"
#include "pg/planner/partitions.h"
#include "pg/support/compat_planner.h"

/* An index with the order of the partition key, as far as that has plain columns. */
static IndexOptInfo *
as_index(RelOptInfo *rel)
{
	static bool never[PARTITION_MAX_KEYS] = {false};
	PartitionScheme scheme = rel->part_scheme;
	IndexOptInfo *index = makeNode(IndexOptInfo);

	index->rel = rel;
	index->relam = BTREE_AM_OID;
	index->opfamily = index->sortopfamily = scheme->partopfamily;
	index->opcintype = scheme->partopcintype;
	index->indexcollations = scheme->partcollation;
	index->reverse_sort = index->nulls_first = never;
	index->indexkeys = palloc(scheme->partnatts * sizeof(int));
	for (int i = 0; i < scheme->partnatts && IsA(linitial(rel->partexprs[i]), Var); i++)
	{
		Var *column = linitial(rel->partexprs[i]);

		index->indexkeys[i] = column->varattno;
		index->indextlist = lappend(
			index->indextlist, makeTargetEntry((Expr *) column, (AttrNumber) (i + 1), NULL, false));
		index->ncolumns = index->nkeycolumns = i + 1;
	}
	return index;
}

/* A boundary may split a millisecond, so only the key itself can follow the time in this order. */
static List *
order_of_partitions(PlannerInfo *root, RelOptInfo *rel, ScanDirection *direction)
{
	ListCell *key;
	ListCell *cell;

	foreach (key, has_only_ranges(rel) ? find_relation_keys(root, rel) : NIL)
	{
		KeyRange range = {0};
		List *pathkeys;

		foreach (cell, rel->baserestrictinfo)
			read_condition(lfirst(key), (Node *) lfirst_node(RestrictInfo, cell)->clause, &range);
		pathkeys = order_by_time(lfirst(key), &range, as_index(rel), direction);
		if (pathkeys != NIL && (range.has_time || !may_merge_negative_keys(lfirst(key))))
			return pathkeys;
	}
	return NIL;
}

/* The Append sorts one that is not in order. */
static Path *
scan_in_order(PlannerInfo *root, RelOptInfo *partition, List *pathkeys)
{
	Path *path = append_by_time(root, partition);

	if (path == NULL || !pathkeys_contained_in(pathkeys, path->pathkeys))
		path = get_cheapest_path_for_pathkeys(partition->pathlist, pathkeys, NULL,
											  root->tuple_fraction > 0 ? STARTUP_COST : TOTAL_COST,
											  false);
	return path != NULL ? path : partition->cheapest_total_path;
}

Path *
append_by_time(PlannerInfo *root, RelOptInfo *rel)
{
	ScanDirection direction;
	List *partitions = NIL;
	List *scans = NIL;
	List *pathkeys;

	if (root->query_pathkeys == NIL || !IS_PARTITIONED_REL(rel))
		return NULL;
	for (int i = 0; i < rel->nparts; i++)
	{
		if (is_live(rel->part_rels[i]))
			partitions = lappend(partitions, rel->part_rels[i]);
	}
	/* Such as one tenant's, which may be divided by time. */
	if (list_length(partitions) == 1)
	{
		Path *only = append_by_time(root, linitial(partitions));

		return only != NULL ? make_append_path(root, rel, list_make1(only), only->pathkeys) : NULL;
	}

	pathkeys = order_of_partitions(root, rel, &direction);
	if (pathkeys == NIL)
		return NULL;
	for (int i = 0; i < list_length(partitions); i++)
	{
		int place = ScanDirectionIsBackward(direction) ? list_length(partitions) - 1 - i : i;

		scans = lappend(scans, scan_in_order(root, list_nth(partitions, place), pathkeys));
	}
	return make_append_path(root, rel, scans, pathkeys);
}

void
add_final_append(PlannerInfo *root, RelOptInfo *rel, RelOptInfo *ordered)
{
	Path *path = IS_SIMPLE_REL(rel) ? append_by_time(root, rel) : NULL;
	int presorted;

	if (path == NULL)
		return;
	if (!pathkeys_count_contained_in(root->sort_pathkeys, path->pathkeys, &presorted))
	{
		if (presorted == 0 || !enable_incremental_sort)
			return;
		path = (Path *) create_incremental_sort_path(root, ordered, path, root->sort_pathkeys,
													 presorted, root->limit_tuples);
	}
	add_path(ordered, (Path *) create_projection_path(root, ordered, path,
													  root->upper_targets[UPPERREL_ORDERED]));
}
