/* PostgreSQL's own comparisons have no hook, so this sets the selectivity that they cache. */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/selfuncs.h"

#include "pg/planner/estimates.h"

/*
 * The planner multiplies selectivities, but for a lower and an upper bound it takes
 * lower + upper - 1 + nulls. Giving all but the first 1 - nulls makes either come out near `share`.
 */
static void
set_selectivity(List *clauses, Selectivity share, Selectivity nulls)
{
	ListCell *cell;

	CLAMP_PROBABILITY(share);
	foreach (cell, clauses)
	{
		RestrictInfo *info = lfirst(cell);

		info->norm_selec = foreach_current_index(cell) == 0 ? share : 1 - nulls;
	}
}

List *
estimated_range_clauses(const TimeKey *key, const KeyStatistics *statistics, const KeyRange *range,
						const RestrictInfo *origin, RangeShares *shares)
{
	List *clauses = range_clauses(key, range, origin);

	if (statistics == NULL)
		*shares = (RangeShares){clauselist_selectivity(key->root, clauses, 0, JOIN_INNER, NULL), 0};
	else
	{
		*shares = range_shares(key, statistics, range);
		set_selectivity(clauses, shares->timed + shares->timeless, statistics->null_share);
	}
	return clauses;
}

/* From an index on the expression, or from CREATE STATISTICS. */
static bool
has_own_statistics(const TimeKey *key, const RestrictInfo *condition)
{
	ListCell *cell;
	bool has_statistics = false;

	foreach (cell, is_opclause(condition->clause) ? ((OpExpr *) condition->clause)->args : NIL)
	{
		VariableStatData operand;

		if (!mentions_time(key, lfirst(cell)))
			continue;
		examine_variable(key->root, lfirst(cell), 0, &operand);
		has_statistics |= HeapTupleIsValid(operand.statsTuple);
		ReleaseVariableStats(operand);
	}
	return has_statistics;
}

void
estimate_conditions(const TimeKey *key, List *conditions, Selectivity share)
{
	ListCell *cell;

	foreach (cell, conditions)
	{
		if (has_own_statistics(key, lfirst(cell)))
			return;
	}
	set_selectivity(conditions, share, DEFAULT_UNK_SEL);
}

void
update_rows(PlannerInfo *root, RelOptInfo *rel)
{
	double old_rows = rel->rows;
	ListCell *cell;

	rel->rows = clamp_row_est(
		rel->tuples * clauselist_selectivity(root, rel->baserestrictinfo, 0, JOIN_INNER, NULL));

	foreach (cell, rel->ppilist)
	{
		ParamPathInfo *join = lfirst(cell);

		join->ppi_rows = get_parameterized_baserel_size(root, rel, join->ppi_clauses);
	}
	foreach (cell, rel->pathlist)
	{
		Path *path = lfirst(cell);

		path->rows = path->param_info != NULL ? path->param_info->ppi_rows : rel->rows;
	}
	foreach (cell, rel->partial_pathlist)
	{
		Path *path = lfirst(cell);

		path->rows = clamp_row_est(path->rows * rel->rows / old_rows);
	}

	for (RelOptInfo *above = rel; above->reloptkind == RELOPT_OTHER_MEMBER_REL;)
	{
		above = parent_of(root, above);
		above->rows = clamp_row_est(above->rows + rel->rows - old_rows);
	}
}
