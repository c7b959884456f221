/* Fills a table's copies under one snapshot, and builds their indexes. */
#include "postgres.h"

#include "access/genam.h"
#include "access/heapam.h"
#include "access/relation.h"
#include "access/xact.h"
#include "catalog/index.h"
#include "executor/executor.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "pg/rewrite/capture.h"
#include "pg/rewrite/storage.h"
#include "pg/support/compat.h"
#include "pg/support/relations.h"

PG_FUNCTION_INFO_V1(timeid_fill_copies);

#define BATCH_ROWS 1000
#define BATCH_BYTES 65536
#define NOTICE_INTERVAL_MS 5000

/* Rows for one copy, which are written together. */
typedef struct Batch
{
	Copy *copy;
	TupleTableSlot *rows[BATCH_ROWS];
	int count;
	Size bytes;
	MemoryContext context;
	List *filled; /* the copies that have had rows */
} Batch;

typedef struct Progress
{
	char *label;
	BlockNumber pages;
	int64 rows;
	TimestampTz started;
	TimestampTz reported;
} Progress;

/*
 * Frozen, which spares the copy a vacuum. That is safe in a file of this transaction's own, and
 * no snapshot that is older than the rows will be let near them.
 */
static void
write_batch(Batch *batch)
{
	MemoryContext caller = MemoryContextSwitchTo(batch->context);

	if (batch->count > 0)
		table_multi_insert(batch->copy->table, batch->rows, batch->count, GetCurrentCommandId(true),
						   TABLE_INSERT_FROZEN | TABLE_INSERT_SKIP_FSM, batch->copy->bulk_state);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(batch->context);
	batch->count = 0;
	batch->bytes = 0;
}

static void
turn_to_copy(Batch *batch, Copy *copy)
{
	write_batch(batch);
	batch->copy = copy;
	if (copy->bulk_state != NULL)
		return;
	LockRelation(copy->table, AccessExclusiveLock);
	give_empty_storage(copy->table);
	copy->bulk_state = GetBulkInsertState();
	batch->filled = lappend(batch->filled, copy);
}

static void
add_to_batch(Batch *batch, Mapping *mapping)
{
	Copy *copy = map_change(mapping);
	TupleTableSlot **row;

	if (batch->copy == NULL || copy != batch->copy)
		turn_to_copy(batch, copy);
	row = &batch->rows[batch->count++];
	if (*row == NULL)
		*row = table_slot_create(copy->table, &mapping->estate->es_tupleTable);
	store_mapped_row(mapping, copy, *row);
	batch->bytes += ExecFetchSlotHeapTuple(*row, true, NULL)->t_len;
	if (batch->count == BATCH_ROWS || batch->bytes >= BATCH_BYTES)
		write_batch(batch);
}

static void
report_progress(Progress *progress, BlockNumber done)
{
	TimestampTz now = GetCurrentTimestamp();
	double share = done < progress->pages ? (double) done / progress->pages : 1;
	int seconds;

	if (share < 1 &&
		(done == 0 || !TimestampDifferenceExceeds(progress->reported, now, NOTICE_INTERVAL_MS)))
		return;
	seconds = (int) ((double) (now - progress->started) / USECS_PER_SEC * (1 - share) / share);
	ereport(NOTICE, (errmsg("%s: %d%% done, %lld rows filled, about %02d:%02d:%02d remaining",
							progress->label, (int) (100 * share), (long long) progress->rows,
							seconds / 3600, seconds / 60 % 60, seconds % 60)));
	progress->reported = now;
}

static List *
copy_rows(Mapping *mapping, Snapshot snapshot, char *label)
{
	SysScanDesc scan = systable_beginscan(mapping->source, InvalidOid, false, snapshot, 0, NULL);
	TimestampTz now = GetCurrentTimestamp();
	Progress progress = {label, RelationGetNumberOfBlocks(mapping->source), 0, now, now};
	Batch batch = {.context = AllocSetContextCreate(CurrentMemoryContext, "timeid batch",
													ALLOCSET_DEFAULT_SIZES)};

	while (HeapTupleIsValid(systable_getnext(scan)))
	{
		store_change(mapping->change, ROW_ADDED, scan->slot);
		add_to_batch(&batch, mapping);
		if (++progress.rows % BATCH_ROWS == 0)
			report_progress(&progress, ItemPointerGetBlockNumber(&scan->slot->tts_tid));
	}
	write_batch(&batch);
	systable_endscan(scan);
	report_progress(&progress, progress.pages);
	return batch.filled;
}

Datum
timeid_fill_copies(PG_FUNCTION_ARGS)
{
	Relation source = open_own_table(PG_GETARG_OID(0), AccessShareLock);
	Relation logs[LOG_COUNT];
	Mapping *mapping = begin_step(source, logs);
	ListCell *cell;

	PushCopiedSnapshot(GetLatestSnapshot());
	for (int i = 0; i < LOG_COUNT; i++)
	{
		clear_log(logs[i], GetActiveSnapshot());
		relation_close(logs[i], NoLock);
	}
	foreach (cell, copy_rows(mapping, GetActiveSnapshot(), text_to_cstring(PG_GETARG_TEXT_PP(1))))
	{
		Copy *copy = lfirst(cell);

		FreeBulkInsertState(copy->bulk_state);
		rebuild_indexes(RelationGetRelid(copy->table), REINDEX_REL_CHECK_CONSTRAINTS);
	}
	PopActiveSnapshot();
	end_mapping(mapping);
	relation_close(source, NoLock);
	PG_RETURN_VOID();
}
