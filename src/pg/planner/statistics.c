#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/relscan.h"
#include "access/table.h"
#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/selfuncs.h"
#include "utils/snapmgr.h"

#include "bridge/ids/uuidv7.h"
#include "pg/planner/statistics.h"
#include "pg/support/datum.h"

/* About four pages of an index. */
#define MAX_SAMPLED_ENTRIES 1000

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
	if (HeapTupleIsValid(column.statsTuple) &&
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

static const IndexOptInfo *
index_to_sample(const TimeKey *key)
{
	ListCell *cell;

	foreach (cell, key->rel->indexlist)
	{
		const IndexOptInfo *index = lfirst(cell);

		if (place_in_index(key, index) == 0 && index->indpred == NIL && !index->hypothetical)
			return index;
	}
	return NULL;
}

/* The first key of a millisecond. */
static Datum
key_at(double point)
{
	pg_uuid_t *id = new_uuid();

	if (!core_uuidv7_make((int64) Max(point, 0), 0, 0, id->data))
		memset(id->data, 0xFF, UUID_LEN);
	return UUIDPGetDatum(id);
}

/* Counts the newest timed keys of a span in the index alone, dead ones too. */
static TimeidSample
sample_index(const TimeKey *key, const IndexOptInfo *info, TimeidSpan span)
{
	Relation table = open_key_table(key);
	Relation index = index_open(info->indexoid, NoLock);
	IndexScanDesc scan = begin_index_scan(table, index, SnapshotAny, 2);
	ScanDirection downwards = info->reverse_sort[0] ? ForwardScanDirection : BackwardScanDirection;
	TimeidSample sample = {0};
	ScanKeyData bounds[2];
	int entries = 0;

	ScanKeyInit(&bounds[0], 1, BTGreaterEqualStrategyNumber, F_UUID_GE, key_at(span.lower));
	ScanKeyInit(&bounds[1], 1, BTLessStrategyNumber, F_UUID_LT, key_at(ceil(span.upper)));
	scan->xs_want_itup = true;
	index_rescan(scan, bounds, 2, NULL, 0);
	while (entries < MAX_SAMPLED_ENTRIES && index_getnext_tid(scan, downwards) != NULL)
	{
		bool is_null;
		Datum id = index_getattr(scan->xs_itup, 1, scan->xs_itupdesc, &is_null);

		entries++;
		if (core_uuid_point(DatumGetUUIDP(id)->data, &sample.reached))
		{
			sample.covered.upper = Max(sample.covered.upper, sample.reached);
			sample.covered.lower = sample.reached;
			sample.share += 1 / Max(key->rel->tuples, 1);
		}
	}
	if (entries < MAX_SAMPLED_ENTRIES)
		sample.reached = -INFINITY;

	index_endscan(scan);
	index_close(index, NoLock);
	table_close(table, NoLock);
	return sample;
}

static double
timed_share(const TimeKey *key, const TimeidHistogram *histogram, TimeidSpan span)
{
	const IndexOptInfo *index = index_to_sample(key);
	TimeidSpan to_sample;
	TimeidSample sample;

	if (index == NULL || !core_span_to_sample(histogram, span, &to_sample))
		return core_timed_share(histogram, span, NULL);
	sample = sample_index(key, index, to_sample);
	return core_timed_share(histogram, span, &sample);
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

	shares.timed = with_key * timed_share(key, histogram, span);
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
