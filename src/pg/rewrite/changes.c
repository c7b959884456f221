#include "postgres.h"

#include "access/htup_details.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "pg/rewrite/changes.h"
#include "pg/rewrite/row_image.h"

typedef struct Event
{
	TransactionId xid; /* of its subtransaction, which may be rolled back */
	uint32 hash;       /* for sort_changes() */
	ItemPointerData tid;
	bool is_insert;
} Event;

static List *written_tables = NIL;

List *
take_written_tables(void)
{
	List *tables = written_tables;

	written_tables = NIL;
	return tables;
}

static WrittenTable *
written_table(const TriggerData *call)
{
	Oid relid = RelationGetRelid(call->tg_relation);
	MemoryContext caller;
	WrittenTable *written;
	ListCell *cell;

	foreach (cell, written_tables)
	{
		if (((WrittenTable *) lfirst(cell))->relid == relid)
			return lfirst(cell);
	}

	caller = MemoryContextSwitchTo(TopTransactionContext);
	written = palloc(sizeof(WrittenTable));
	*written = (WrittenTable){relid, atooid(call->tg_trigger->tgargs[0]), 0, 16,
							  palloc(16 * sizeof(Event))};
	written_tables = lappend(written_tables, written);
	MemoryContextSwitchTo(caller);
	return written;
}

void
note_change(const TriggerData *call)
{
	bool is_insert = TRIGGER_FIRED_BY_INSERT(call->tg_event);
	HeapTuple row = call->tg_trigtuple;
	WrittenTable *written;

	/* An earlier event leads to this version. */
	if (!is_insert && TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(row->t_data)))
		return;

	written = written_table(call);
	if (written->count == written->room)
	{
		written->events = repalloc_huge(written->events, 2 * written->room * sizeof(Event));
		written->room *= 2;
	}
	written->events[written->count++] =
		(Event){.xid = GetCurrentTransactionId(), .tid = row->t_self, .is_insert = is_insert};
}

bool
has_changes(const WrittenTable *written)
{
	for (Size i = 0; i < written->count; i++)
	{
		if (TransactionIdIsCurrentTransactionId(written->events[i].xid))
			return true;
	}
	return false;
}

/* Nothing that an open transaction has added or removed can be vacuumed. */
static void
fetch_version(Relation source, ItemPointerData tid, TupleTableSlot *row)
{
	if (!table_tuple_fetch_row_version(source, &tid, SnapshotAny, row))
		elog(ERROR, "a row of \"%s\" has vanished", RelationGetRelationName(source));
	slot_getallattrs(row);
}

/* False if the row ended up deleted. Only this transaction can change the headers on the way. */
static bool
fetch_last_version(ChangeScan *scan, ItemPointerData tid, TupleTableSlot *row)
{
	for (;;)
	{
		ItemPointerData next;

		CHECK_FOR_INTERRUPTS();
		fetch_version(scan->source, tid, row);
		if (table_tuple_satisfies_snapshot(scan->source, row, SnapshotSelf))
			return true;
		next = ExecFetchSlotHeapTuple(row, false, NULL)->t_data->t_ctid;
		scan->is_moved = ItemPointerIndicatesMovedPartitions(&next);
		if (scan->is_moved || ItemPointerEquals(&next, &tid))
			return false;
		tid = next;
	}
}

ChangeScan *
begin_change_scan(const WrittenTable *written, Relation source)
{
	ChangeScan *scan = palloc0(sizeof(ChangeScan));

	scan->source = source;
	scan->written = written;
	for (size_t i = 0; i < lengthof(scan->slots); i++)
		scan->slots[i] = table_slot_create(source, NULL);
	return scan;
}

bool
read_change(ChangeScan *scan)
{
	while (scan->next < scan->written->count)
	{
		const Event *event = &scan->written->events[scan->next++];

		if (!TransactionIdIsCurrentTransactionId(event->xid))
			continue;
		scan->new_row =
			fetch_last_version(scan, event->tid, scan->slots[1]) ? scan->slots[1] : NULL;
		scan->old_row = event->is_insert ? NULL : scan->slots[0];
		if (scan->old_row != NULL)
			fetch_version(scan->source, event->tid, scan->old_row);
		if (scan->old_row != NULL || scan->new_row != NULL)
			return true;
	}
	return false;
}

void
end_change_scan(ChangeScan *scan)
{
	for (size_t i = 0; i < lengthof(scan->slots); i++)
		ExecDropSingleTupleTableSlot(scan->slots[i]);
}

static int
compare_hashes(const void *a, const void *b)
{
	uint32 left = ((const Event *) a)->hash;
	uint32 right = ((const Event *) b)->hash;

	return (left > right) - (left < right);
}

void
sort_changes(WrittenTable *written, Relation source)
{
	ChangeScan *scan = begin_change_scan(written, source);
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "timeid row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	while (read_change(scan))
	{
		if (scan->old_row != NULL)
			written->events[scan->next - 1].hash = (uint32) hash_row(scan->old_row);
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	end_change_scan(scan);
	qsort(written->events, written->count, sizeof(Event), compare_hashes);
}
