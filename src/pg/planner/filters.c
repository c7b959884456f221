#include "postgres.h"

#include "catalog/pg_type.h"
#include "optimizer/cost.h"

#include "pg/planner/filters.h"

static RestrictInfo *
copy_filter(const RestrictInfo *filter)
{
	RestrictInfo *copy = copy_restrictinfo(filter);

	copy->parent_ec = NULL;
	return copy;
}

/*
 * The time of a negative key is an error, so all else must have its chance to reject that row. A
 * plan orders its filters by their cost, and the scan's own cost is settled by now.
 */
static void
put_time_last(const TimeKey *key, List *filters)
{
	ListCell *cell;

	foreach (cell, filters)
	{
		if (!mentions_time(key, (Node *) lfirst_node(RestrictInfo, cell)->clause))
			continue;
		lfirst(cell) = copy_filter(lfirst(cell));
		lfirst_node(RestrictInfo, cell)->eval_cost = (QualCost){0, disable_cost};
	}
}

/*
 * EXISTS expects a scan that finds nothing to be cheap only if its index answers each of the join's
 * conditions. So those on the time are listed as answered, and their copies do the filtering.
 */
static void
count_joins_as_indexed(const TimeKey *key, IndexPath *scan)
{
	IndexClause *last = llast(scan->indexclauses);
	ListCell *cell;

	if (last->indexcol != place_in_index(key, scan->indexinfo))
		return;
	scan->indexclauses = list_copy(scan->indexclauses);
	foreach (cell, scan->path.param_info->ppi_clauses)
	{
		RestrictInfo *join = lfirst(cell);
		IndexClause *answered = makeNode(IndexClause);

		if (!mentions_time(key, (Node *) join->clause))
			continue;
		answered->rinfo = join;
		answered->indexcol = last->indexcol;
		scan->indexclauses = lappend(scan->indexclauses, answered);
		scan->indexinfo->indrestrictinfo =
			lappend(scan->indexinfo->indrestrictinfo, copy_filter(join));
	}
}

Path *
with_time_filters(const TimeKey *key, const KeyRange *range, Path *path)
{
	bool may_meet_negative_key = key->type == INT8OID && range->lower == NIL;
	bool may_serve_exists = path->param_info != NULL && key->root->join_info_list != NIL &&
							key->rel->reloptkind == RELOPT_BASEREL;
	IndexPath *scan;

	if (!IsA(path, IndexPath) || !(may_meet_negative_key || may_serve_exists))
		return path;

	/* A bitmap scan may share the path, and other scans the index. */
	scan = memcpy(palloc(sizeof(IndexPath)), path, sizeof(IndexPath));
	scan->indexinfo = memcpy(palloc(sizeof(IndexOptInfo)), scan->indexinfo, sizeof(IndexOptInfo));
	scan->indexinfo->indrestrictinfo = list_copy(scan->indexinfo->indrestrictinfo);
	if (may_serve_exists && scan->indexclauses != NIL)
		count_joins_as_indexed(key, scan);
	if (may_meet_negative_key)
		put_time_last(key, scan->indexinfo->indrestrictinfo);
	return &scan->path;
}
