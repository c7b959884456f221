#include "postgres.h"

#include "access/genam.h"
#include "access/heapam.h"
#include "access/relation.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "executor/spi.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "pg/rewrite/fill.h"
#include "pg/rewrite/log.h"
#include "pg/rewrite/mapping.h"
#include "pg/rewrite/meter.h"
#include "pg/rewrite/storage.h"
#include "pg/support/compat_storage.h"
#include "pg/support/relations.h"
#include "pg/support/sql_call.h"
#include "pg/support/subtransaction.h"

#define BATCH_ROWS 1000
#define BATCH_BYTES 65536

/* Rows for one copy, which are written together. */
typedef struct Batch
{
	Mapping *mapping;
	Copy *copy;
	TupleTableSlot *rows[BATCH_ROWS];
	int count;
	Size bytes;
	MemoryContext context;
	BulkInsertState *bulk_states; /* for each copy that has been given a new file */
} Batch;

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
						   TABLE_INSERT_FROZEN | TABLE_INSERT_SKIP_FSM,
						   batch->bulk_states[batch->copy->place]);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(batch->context);
	for (int i = 0; i < batch->count; i++)
		ExecClearTuple(batch->rows[i]);
	batch->count = 0;
	batch->bytes = 0;
}

static void
turn_to_copy(Batch *batch, Copy *copy)
{
	MemoryContext caller = MemoryContextSwitchTo(batch->mapping->context);

	write_batch(batch);
	batch->copy = copy;
	if (batch->bulk_states[copy->place] == NULL)
	{
		give_empty_storage(RelationGetRelid(copy->table));
		batch->bulk_states[copy->place] = GetBulkInsertState();
	}
	MemoryContextSwitchTo(caller);
}

static void
add_to_batch(Batch *batch, TupleTableSlot *source_row)
{
	Mapping *mapping = batch->mapping;
	Copy *copy = map_row(mapping, source_row, TO_STORE);
	MemoryContext caller;
	TupleTableSlot **row;
	HeapTuple tuple;

	if (copy != batch->copy)
		turn_to_copy(batch, copy);
	row = &batch->rows[batch->count++];
	caller = MemoryContextSwitchTo(mapping->context);
	if (*row == NULL)
		*row = MakeSingleTupleTableSlot(mapping->row->tts_tupleDescriptor, &TTSOpsHeapTuple);
	tuple = ExecCopySlotHeapTuple(mapping->row);
	MemoryContextSwitchTo(caller);
	ExecStoreHeapTuple(tuple, *row, true);
	batch->bytes += tuple->t_len;
	if (batch->count == BATCH_ROWS || batch->bytes >= BATCH_BYTES)
		write_batch(batch);
}

static void
copy_rows(Batch *batch, Snapshot snapshot, Meter *meter)
{
	SysScanDesc scan =
		systable_beginscan(batch->mapping->source, InvalidOid, false, snapshot, 0, NULL);

	while (HeapTupleIsValid(systable_getnext(scan)))
	{
		next_row(batch->mapping);
		add_to_batch(batch, scan->slot);
		count_row(meter, ItemPointerGetBlockNumber(&scan->slot->tts_tid));
	}
	MemoryContextSwitchTo(batch->mapping->context);
	write_batch(batch);
	systable_endscan(scan);
	for (int i = 0; i < BATCH_ROWS && batch->rows[i] != NULL; i++)
		ExecDropSingleTupleTableSlot(batch->rows[i]);
}

static void
copy_rows_metered(Batch *batch, Snapshot snapshot, const char *label)
{
	Meter meter = start_meter(batch->mapping->source, label);

	PG_TRY();
	{
		copy_rows(batch, snapshot, &meter);
	}
	PG_CATCH();
	{
		stop_meter();
		PG_RE_THROW();
	}
	PG_END_TRY();
	stop_meter();
	ereport(NOTICE, (errmsg("%s: %lld rows are copied; building its indexes", label,
							(long long) meter.rows)));
}

static void
fill_and_index(Mapping *mapping, Snapshot snapshot, const char *label)
{
	int copy_count = list_length(mapping->copied->copies);
	Batch batch = {
		.mapping = mapping,
		.context = AllocSetContextCreate(mapping->context, "timeid batch", ALLOCSET_DEFAULT_SIZES),
		.bulk_states = palloc0(copy_count * sizeof(BulkInsertState)),
	};

	/* What an earlier filling has left. */
	for (int place = 0; place < copy_count; place++)
	{
		if (RelationGetNumberOfBlocks(open_copy(mapping, place)->table) > 0)
			turn_to_copy(&batch, open_copy(mapping, place));
	}
	copy_rows_metered(&batch, snapshot, label);
	for (int place = 0; place < copy_count; place++)
	{
		if (batch.bulk_states[place] == NULL)
			continue;
		FreeBulkInsertState(batch.bulk_states[place]);
		rebuild_indexes(list_nth_oid(mapping->copied->copies, place), REINDEX_REL_CHECK_CONSTRAINTS,
						REINDEXOPT_REPORT_PROGRESS);
	}
}

/* ANALYZE runs the functions of an index as the owner of its table. */
static void
analyze(const RewritePlan *plan, const List *copies)
{
	Privileges own = become_superuser();
	ListCell *cell;

	set_for_now("search_path", plan->search_path);
	SPI_connect();
	foreach (cell, copies)
		SPI_execute(psprintf("ANALYZE %s", qualified_name(lfirst_oid(cell))), false, 0);
	SPI_finish();
	restore_privileges(own);
}

void
fill_copies(const RewritePlan *plan, Oid relid, const char *label)
{
	Relation source = open_own_table(relid, AccessShareLock);
	CopiedTable *copied = read_copied_table(plan, relid);
	/* Before the copies' indexes are built, so that no later REINDEX goes unnoticed. */
	Datum index_files = call_sql("files_of_indexes", ObjectIdGetDatum(relid));
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	Mapping *mapping = begin_mapping(plan, copied, source, snapshot);

	for (int i = 0; i < LOG_COUNT; i++)
		clear_log(plan->logs[i], relid, snapshot);
	fill_and_index(mapping, snapshot, label);
	end_mapping(mapping);
	UnregisterSnapshot(snapshot);
	relation_close(source, NoLock);

	analyze(plan, copied->copies);
	set_copied(plan, relid, COPIED_FILLED,
			   call_sql("files_of", oid_array(copied->copies, REGCLASSOID)));
	set_copied(plan, relid, COPIED_INDEXED, index_files);
	set_state(plan, STATE_IS_COMPARED, BoolGetDatum(false));
}

void
reindex_copies(const RewritePlan *plan, Oid relid)
{
	Relation source = open_own_table(relid, AccessShareLock);
	CopiedTable *copied = read_copied_table(plan, relid);
	Datum index_files = call_sql("files_of_indexes", ObjectIdGetDatum(relid));
	/* For the owner and the search_path. */
	Mapping *mapping = begin_mapping(plan, copied, source, SnapshotSelf);
	ListCell *cell;

	foreach (cell, copied->copies)
		rebuild_indexes(lfirst_oid(cell), REINDEX_REL_CHECK_CONSTRAINTS,
						REINDEXOPT_REPORT_PROGRESS);
	end_mapping(mapping);
	relation_close(source, NoLock);
	set_copied(plan, relid, COPIED_INDEXED, index_files);
}
