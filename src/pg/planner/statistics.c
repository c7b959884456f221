/*
 * Only the histogram is read, as PostgreSQL does for a leakproof comparison, and never the table or
 * its index. So an estimate shows no more of hidden rows than one for a real column would.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/selfuncs.h"

#include "pg/planner/statistics.h"
#include "pg/support/datum.h"

static double
share_added_since_analyze(const TimeKey *key)
{
	Relation table = open_key_table(key);
	double analyzed = table->rd_rel->reltuples;

	table_close(table, NoLock);
	return analyzed > 0 && key->rel->tuples > analyzed ? 1 - analyzed / key->rel->tuples : 0;
}

static TimeidHistogram
split_histogram(const Datum *values, int count)
{
	double *timed = palloc(count * sizeof(double));
	double *timeless = palloc(count * sizeof(double));
	TimeidHistogram histogram = {.timed = timed, .timeless = timeless};

	for (int i = 0; i < count; i++)
	{
		double point;

		if (core_uuid_point(DatumGetUUIDP(values[i])->data, &point))
			timed[histogram.timed_count++] = point;
		else
			timeless[histogram.timeless_count++] = point;
	}
	return histogram;
}

KeyStatistics *
load_statistics(const TimeKey *key)
{
	KeyStatistics *statistics = NULL;
	VariableStatData column;
	AttStatsSlot slot;

	if (key->type != UUIDOID)
		return NULL;
	examine_variable(key->root, (Node *) key->column, 0, &column);
	if (HeapTupleIsValid(column.statsTuple) && statistic_proc_security_check(&column, F_UUID_LT) &&
		get_attstatsslot(&slot, column.statsTuple, STATISTIC_KIND_HISTOGRAM, InvalidOid,
						 ATTSTATSSLOT_VALUES))
	{
		statistics = palloc(sizeof(KeyStatistics));
		statistics->histogram = split_histogram(slot.values, slot.nvalues);
		statistics->histogram.added = share_added_since_analyze(key);
		statistics->null_share = ((Form_pg_statistic) GETSTRUCT(column.statsTuple))->stanullfrac;
		free_attstatsslot(&slot);
	}
	ReleaseVariableStats(column);
	return statistics;
}

/* The tightest of the bounds that are known while planning. */
static double
known_bound(const TimeKey *key, List *bounds, bool is_upper, bool *has_unknown)
{
	double tightest = is_upper ? INFINITY : -INFINITY;
	ListCell *cell;

	foreach (cell, bounds)
	{
		Const *bound = lfirst(cell);
		double point = is_upper ? -INFINITY : INFINITY; /* what NULL amounts to */

		if (!IsA(bound, Const))
			bound = (Const *) estimate_expression_value(key->root, (Node *) bound);
		if (!IsA(bound, Const))
		{
			*has_unknown = true;
			continue;
		}
		if (!bound->constisnull)
			core_uuid_point(DatumGetUUIDP(bound->constvalue)->data, &point);
		tightest = is_upper ? Min(tightest, point) : Max(tightest, point);
	}
	return tightest;
}

RangeShares
range_shares(const TimeKey *key, const KeyStatistics *statistics, const KeyRange *range)
{
	const TimeidHistogram *histogram = &statistics->histogram;
	double with_key = 1 - statistics->null_share;
	bool has_unknown_lower = false;
	bool has_unknown_upper = false;
	TimeidSpan span = {known_bound(key, range->lower, false, &has_unknown_lower),
					   known_bound(key, range->upper, true, &has_unknown_upper)};
	RangeShares shares;

	shares.timed = with_key * core_timed_share(histogram, span);
	if (has_unknown_lower && has_unknown_upper)
		shares.timed *= DEFAULT_RANGE_INEQ_SEL;
	else if (has_unknown_lower || has_unknown_upper)
		shares.timed *= DEFAULT_INEQ_SEL;

	/* Among random keys, any time that people ask for is about where the present is. */
	if (has_unknown_lower)
		span.lower = Max(span.lower, core_present_point());
	if (has_unknown_upper)
		span.upper = Min(span.upper, core_present_point());
	shares.timeless = with_key * core_timeless_share(histogram, span);
	return shares;
}
