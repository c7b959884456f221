#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "executor/executor.h"
#include "executor/spi.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "pg/migration/late_keys.h"
#include "pg/rewrite/apply.h"
#include "pg/rewrite/log.h"
#include "pg/rewrite/round.h"
#include "pg/rewrite/row_image.h"
#include "pg/rewrite/storage.h"
#include "pg/support/relations.h"
#include "pg/support/sql_call.h"

#define CHANGES_PER_FETCH 100

/*
 * Changes to rows that are alike, byte for byte, are added up; the copy cannot tell those apart
 * either. Removals come first, so that none takes a row that was only just added.
 */
#define NET_CHANGES                                                                                \
	"SELECT source, image, sum(sign), count(*) OVER () "                                           \
	"FROM (TABLE %s UNION ALL TABLE %s) changes GROUP BY source, image "                           \
	"HAVING sum(sign) <> 0 OR image IS NULL ORDER BY 1, 3"

enum
{
	NET_SOURCE,
	NET_IMAGE,
	NET_COUNT,
	NET_TOTAL,
	NET_COLUMN_COUNT
};

typedef struct Progress
{
	Round *round;
	Snapshot snapshot;
	List *late_keys;
	List *visited;
	bool has_doubt;
	/* Of the table whose turn it is: */
	Mapping *mapping;
	TupleTableSlot *row;
	bool is_broken;
} Progress;

static void
leave_table(Progress *progress)
{
	Relation source;

	if (progress->mapping == NULL)
		return;
	source = progress->mapping->source;
	ExecDropSingleTupleTableSlot(progress->row);
	end_mapping(progress->mapping);
	relation_close(source, NoLock);
	progress->mapping = NULL;
}

static void
turn_to_table(Progress *progress, Oid relid)
{
	const Round *round = progress->round;
	Relation source;

	leave_table(progress);
	source = open_own_table(relid, AccessShareLock);
	progress->visited = lappend_oid(progress->visited, relid);
	progress->is_broken = false;
	progress->row = MakeSingleTupleTableSlot(RelationGetDescr(source), &TTSOpsVirtual);
	progress->mapping = begin_mapping(round->plan, read_copied_table(round->plan, relid), source,
									  progress->snapshot);
	/* A crash empties such a table and its copy, but not the log. */
	if (source->rd_rel->relpersistence == RELPERSISTENCE_UNLOGGED)
		progress->has_doubt = true;
	repair_links(progress->mapping, progress->late_keys, round->on_row, round->argument);
}

static bool
apply_net_change(Progress *progress, Datum image, int64 count)
{
	for (int64 i = 0; i < Max(count, -count); i++)
	{
		next_row(progress->mapping);
		progress->round->on_row(progress->round->argument);
		restore_row(DatumGetByteaPP(image), progress->row);
		if (count > 0)
			add_to_copy(progress->mapping, progress->row);
		else if (!remove_from_copy(progress->mapping, progress->row, false))
			return false;
	}
	return true;
}

static void
apply_fetched(Progress *progress, HeapTuple fetched, TupleDesc columns)
{
	MemoryContext caller = CurrentMemoryContext;
	Round *round = progress->round;
	Datum change[NET_COLUMN_COUNT];
	bool nulls[NET_COLUMN_COUNT];
	Oid source;

	heap_deform_tuple(fetched, columns, change, nulls);
	source = DatumGetObjectId(change[NET_SOURCE]);
	round->share_done = (double) round->change_count++ / (double) DatumGetInt64(change[NET_TOTAL]);
	if (!OidIsValid(source))
	{
		progress->has_doubt = true;
		return;
	}
	if (progress->mapping == NULL || progress->mapping->copied->source != source)
		turn_to_table(progress, source);
	if (!progress->is_broken &&
		(nulls[NET_IMAGE] ||
		 !apply_net_change(progress, change[NET_IMAGE], DatumGetInt64(change[NET_COUNT]))))
	{
		progress->is_broken = true;
		round->broken = source;
		set_copied(round->plan, source, COPIED_FILLED, (Datum) 0);
	}
	MemoryContextSwitchTo(caller);
}

static Portal
open_net_changes(const RewritePlan *plan)
{
	char *query =
		psprintf(NET_CHANGES, qualified_name(plan->logs[0]), qualified_name(plan->logs[1]));
	Privileges own = become_superuser();
	Portal cursor =
		SPI_cursor_open_with_args(NULL, query, 0, NULL, NULL, NULL, true, CURSOR_OPT_NO_SCROLL);

	restore_privileges(own);
	return cursor;
}

/* Under the active snapshot. */
static void
apply_net_changes(Progress *progress)
{
	Portal cursor;
	uint64 fetched;
	ListCell *cell;

	SPI_connect();
	cursor = open_net_changes(progress->round->plan);
	do
	{
		SPITupleTable *changes;

		SPI_cursor_fetch(cursor, true, CHANGES_PER_FETCH);
		changes = SPI_tuptable;
		fetched = SPI_processed;
		for (uint64 i = 0; i < fetched; i++)
			apply_fetched(progress, changes->vals[i], changes->tupdesc);
		SPI_freetuptable(changes);
	} while (fetched > 0);
	leave_table(progress);
	SPI_cursor_close(cursor);

	foreach (cell, progress->late_keys == NIL ? NIL : read_copied_tables(progress->round->plan))
	{
		Oid source = ((CopiedTable *) lfirst(cell))->source;

		if (!list_member_oid(progress->visited, source))
			turn_to_table(progress, source);
		leave_table(progress);
	}
	SPI_finish();
}

void
run_round(Round *round, Oid locked_log)
{
	const RewritePlan *plan = round->plan;
	Progress progress = {.round = round, .snapshot = RegisterSnapshot(GetLatestSnapshot())};
	KeyTimes *keys = plan->scheme == NULL ? NULL : open_key_times(plan, progress.snapshot);

	PushCopiedSnapshot(progress.snapshot);
	if (keys != NULL)
	{
		progress.late_keys = take_late_keys(keys, &progress.has_doubt);
		close_key_times(keys);
	}
	apply_net_changes(&progress);
	if (progress.has_doubt)
		set_state(plan, STATE_IS_COMPARED, BoolGetDatum(false));
	for (int i = 0; i < LOG_COUNT; i++)
	{
		if (plan->logs[i] == locked_log)
			give_empty_storage(locked_log);
		else
			clear_log(plan->logs[i], InvalidOid, progress.snapshot);
	}
	PopActiveSnapshot();
	UnregisterSnapshot(progress.snapshot);
}
