/*
 * Row estimates for key ranges.
 *
 * The ranges use PostgreSQL's own operators, which have no hook. But _timeid.is_in_key_range()
 * stands ahead of them, and when asked for its own estimate, it fills in the ones that they cache.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/syscache.h"

#include "bridge/planner/estimate.h"
#include "pg/planner/planner.h"
#include "pg/support/datum.h"

PG_FUNCTION_INFO_V1(timeid_key_range_support);

static double
share_added_since_analyze(PlannerInfo *root, const RelOptInfo *rel)
{
	HeapTuple tuple =
		SearchSysCache1(RELOID, ObjectIdGetDatum(planner_rt_fetch(rel->relid, root)->relid));
	double analyzed = rel->tuples;

	if (HeapTupleIsValid(tuple))
	{
		analyzed = ((Form_pg_class) GETSTRUCT(tuple))->reltuples;
		ReleaseSysCache(tuple);
	}
	return analyzed > 0 && rel->tuples > analyzed ? 1 - analyzed / rel->tuples : 0;
}

/* As scalarineqsel() does it; negative where there is no histogram. */
static Selectivity
uuid_range_share(PlannerInfo *root, const RelOptInfo *rel, OpExpr *clause, Datum bound)
{
	VariableStatData column;
	AttStatsSlot histogram;
	Selectivity share = -1;

	examine_variable(root, linitial(clause->args), 0, &column);
	if (HeapTupleIsValid(column.statsTuple) &&
		get_attstatsslot(&histogram, column.statsTuple, STATISTIC_KIND_HISTOGRAM, InvalidOid,
						 ATTSTATSSLOT_VALUES))
	{
		double *points = palloc(histogram.nvalues * sizeof(double));
		double nulls = ((Form_pg_statistic) GETSTRUCT(column.statsTuple))->stanullfrac;
		double common;
		double below;
		FmgrInfo operator;

		for (int i = 0; i < histogram.nvalues; i++)
			points[i] = core_uuid_point(DatumGetUUIDP(histogram.values[i])->data);
		below = core_share_below(points, histogram.nvalues, share_added_since_analyze(root, rel),
								 core_uuid_point(DatumGetUUIDP(bound)->data));
		fmgr_info(clause->opfuncid, &operator);
		share = mcv_selectivity(&column, &operator, InvalidOid, bound, true, &common);
		share += (1 - nulls - common) * (clause->opfuncid == F_UUID_LT ? below : 1 - below);
		CLAMP_PROBABILITY(share);
		free_attstatsslot(&histogram);
	}
	ReleaseVariableStats(column);
	return share;
}

static bool
is_time_of(Node *node, Expr *key, Index relid)
{
	Expr *own_key = key_of_time(node, relid);

	return own_key != NULL && is_same_column((Node *) own_key, (Node *) key, relid);
}

/* A comparison that was kept says the same as its range. Only one of the two may count. */
static void
estimate_clause(PlannerInfo *root, const RelOptInfo *rel, Expr *key, bool by_own_index,
				RestrictInfo *info)
{
	OpExpr *clause = (OpExpr *) info->clause;
	Oid estimator;
	Node *bound;

	if (!is_opclause(clause) || list_length(clause->args) != 2)
		return;
	estimator = get_oprrest(clause->opno);
	if (is_time_of(get_leftop(clause), key, rel->relid) ||
		is_time_of(get_rightop(clause), key, rel->relid))
	{
		if (!by_own_index && estimator != F_NEQSEL)
			info->norm_selec = 1;
		return;
	}
	if (!is_same_column(get_leftop(clause), (Node *) key, rel->relid) || estimator == F_EQSEL ||
		estimator == F_NEQSEL)
		return;

	set_opfuncid(clause);
	bound = estimate_expression_value(root, get_rightop(clause));
	if (by_own_index)
		info->norm_selec = 1;
	else if ((clause->opfuncid == F_UUID_LT || clause->opfuncid == F_UUID_GE) &&
			 IsA(bound, Const) && !((Const *) bound)->constisnull)
		info->norm_selec = uuid_range_share(root, rel, clause, ((Const *) bound)->constvalue);
}

static bool
compares_time(List *clauses, Expr *key, Index relid)
{
	ListCell *cell;

	foreach (cell, clauses)
	{
		Expr *clause =
			IsA(lfirst(cell), RestrictInfo) ? ((RestrictInfo *) lfirst(cell))->clause : NULL;

		if (is_opclause(clause) && list_length(((OpExpr *) clause)->args) == 2 &&
			(is_time_of(get_leftop(clause), key, relid) ||
			 is_time_of(get_rightop(clause), key, relid)))
			return true;
	}
	return false;
}

static void
estimate_clauses(PlannerInfo *root, const RelOptInfo *rel, Expr *key, List *clauses)
{
	bool by_own_index =
		compares_time(clauses, key, rel->relid) &&
		has_own_index(rel, key, (Node *) extract_actual_clauses(rel->baserestrictinfo, false));
	ListCell *cell;

	check_stack_depth();
	foreach (cell, clauses)
	{
		RestrictInfo *info = lfirst(cell);

		if (is_andclause(info))
			estimate_clauses(root, rel, key, ((BoolExpr *) info)->args);
		else if (info->orclause != NULL)
			estimate_clauses(root, rel, key, ((BoolExpr *) info->orclause)->args);
		else
			estimate_clause(root, rel, key, by_own_index, info);
	}
}

Datum
timeid_key_range_support(PG_FUNCTION_ARGS)
{
	SupportRequestSelectivity *request = (SupportRequestSelectivity *) PG_GETARG_POINTER(0);
	VariableStatData key;

	if (!IsA(request, SupportRequestSelectivity))
		PG_RETURN_POINTER(NULL);

	examine_variable(request->root, linitial(request->args), 0, &key);
	if (key.rel != NULL && IS_SIMPLE_REL(key.rel) && key.rel->rtekind == RTE_RELATION)
		estimate_clauses(request->root, key.rel, linitial(request->args),
						 key.rel->baserestrictinfo);
	ReleaseVariableStats(key);
	request->selectivity = 1;
	PG_RETURN_POINTER(request);
}
