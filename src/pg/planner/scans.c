#include "postgres.h"

#include "optimizer/pathnode.h"
#include "optimizer/paths.h"

#include "pg/planner/scans.h"

static List *
copy_indexes(List *indexes, bool in_index_order)
{
	List *copies = NIL;
	ListCell *cell;

	foreach (cell, indexes)
	{
		IndexOptInfo *copy = makeNode(IndexOptInfo);

		*copy = *lfirst_node(IndexOptInfo, cell);
		if (in_index_order)
			copy->amhasgetbitmap = copy->amsearcharray = copy->amcanparallel = false;
		copies = lappend(copies, copy);
	}
	return copies;
}

IndexScans
make_index_scans(PlannerInfo *root, RelOptInfo *rel, List *indexes, ScanClauses clauses,
				 bool in_index_order)
{
	RelOptInfo original = *rel;
	List *copies = copy_indexes(indexes, in_index_order);
	IndexScans scans;
	ListCell *cell;
	ListCell *index;

	rel->indexlist = copies;
	rel->baserestrictinfo = clauses.restrictions;
	rel->joininfo = clauses.joins;
	rel->pathlist = rel->partial_pathlist = rel->ppilist = NIL;
	check_index_predicates(root, rel);
	create_index_paths(root, rel);
	scans = (IndexScans){rel->pathlist, rel->partial_pathlist};
	*rel = original;

	/* A scan takes its filter from its index, and from its parameters. */
	forboth (cell, copies, index, indexes)
		*lfirst_node(IndexOptInfo, cell) = *lfirst_node(IndexOptInfo, index);
	foreach (cell, scans.paths)
	{
		Path *path = lfirst(cell);

		path->param_info = get_baserel_parampathinfo(root, rel, PATH_REQ_OUTER(path));
		path->rows = path->param_info != NULL ? path->param_info->ppi_rows : rel->rows;
	}
	return scans;
}
