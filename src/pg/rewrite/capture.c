/*
 * Passes a writer's changes on, to the log or straight to the copies.
 *
 * The trigger only notes which versions of rows were added and removed. They are passed on just
 * before the commit, when triggers have ended, deferred keys hold, and links have their rows. A
 * version that the transaction both added and removed is then left out, so order does not matter.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "commands/trigger.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "pg/rewrite/apply.h"
#include "pg/rewrite/capture.h"
#include "pg/support/compat.h"
#include "pg/support/relations.h"

PG_FUNCTION_INFO_V1(timeid_capture_change);

typedef struct Event
{
	TransactionId xid; /* of its subtransaction, which may be rolled back */
	ItemPointerData tid;
	int16 sign;
} Event;

typedef struct WrittenTable
{
	Oid relid;
	Size count;
	Size room;
	Event *events;
} WrittenTable;

static List *written_tables = NIL;

/* Fills `change`, unless the event has come to nothing. */
static bool
read_event(Relation source, Event *event, TupleTableSlot *row, TupleTableSlot *change)
{
	bool is_cancelled;

	CHECK_FOR_INTERRUPTS();
	if (!TransactionIdIsCurrentTransactionId(event->xid))
		return false;
	/* Nothing that an open transaction has added or removed can be vacuumed. */
	if (!table_tuple_fetch_row_version(source, &event->tid, SnapshotAny, row))
		elog(ERROR, "a row of \"%s\" has vanished", RelationGetRelationName(source));

	if (event->sign == ROW_ADDED)
		is_cancelled = !table_tuple_satisfies_snapshot(source, row, SnapshotSelf);
	else
		is_cancelled = TransactionIdIsCurrentTransactionId(
			HeapTupleHeaderGetXmin(ExecFetchSlotHeapTuple(row, false, NULL)->t_data));
	if (!is_cancelled)
		store_change(change, event->sign, row);
	return !is_cancelled;
}

static void
write_to_log(const WrittenTable *written, Relation source, Relation log)
{
	TupleTableSlot *row = table_slot_create(source, NULL);
	TupleTableSlot *change = table_slot_create(log, NULL);

	for (Size i = 0; i < written->count; i++)
	{
		if (read_event(source, &written->events[i], row, change))
			simple_table_tuple_insert(log, change);
	}
	ExecDropSingleTupleTableSlot(change);
	ExecDropSingleTupleTableSlot(row);
}

static void
write_to_copies(const WrittenTable *written, Relation source, const Capture *capture, Relation log)
{
	TupleTableSlot *row = table_slot_create(source, NULL);
	Mapping *mapping = begin_mapping(source, capture, log);

	/* Whoever holds a lock on a copy must not hold up the application. */
	set_config_option("lock_timeout", "100ms", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
					  false);
	/* Removals first, to make room in the unique indexes. */
	for (int sign = ROW_REMOVED; sign <= ROW_ADDED; sign += ROW_ADDED - ROW_REMOVED)
	{
		for (Size i = 0; i < written->count; i++)
		{
			if (written->events[i].sign == sign &&
				read_event(source, &written->events[i], row, mapping->change))
				apply_change(mapping);
		}
	}
	end_mapping(mapping);
	ExecDropSingleTupleTableSlot(row);
}

/* All of them or none. What fails here is no error of the writer's: it stays in the log. */
static bool
try_writing_to_copies(const WrittenTable *written, Relation source, const Capture *capture,
					  Relation log)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	/* Two, because the server asserts that none is rolled back straight into a COMMIT. */
	HOLD_INTERRUPTS();
	BeginInternalSubTransaction(NULL);
	BeginInternalSubTransaction(NULL);
	RESUME_INTERRUPTS();
	PG_TRY();
	{
		write_to_copies(written, source, capture, log);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();

	/* An error that left one open would strand the session between COMMIT and ROLLBACK. */
	HOLD_INTERRUPTS();
	if (error != NULL)
		RollbackAndReleaseCurrentSubTransaction();
	else
		ReleaseCurrentSubTransaction();
	ReleaseCurrentSubTransaction();
	RESUME_INTERRUPTS();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;

	if (error != NULL && error->sqlerrcode == ERRCODE_QUERY_CANCELED)
		ReThrowError(error);
	if (error != NULL)
		elog(DEBUG1, "logging the changes in place of copying them: %s", error->message);
	return error == NULL;
}

static Relation
open_free_log(Relation source, const Capture *capture)
{
	for (int i = 0; i < LOG_COUNT; i++)
	{
		if (ConditionalLockRelationOid(capture->logs[i], RowExclusiveLock))
			return open_log(source, capture->logs[i], RowExclusiveLock);
	}
	return open_log(source, capture->logs[0], RowExclusiveLock);
}

static void
pass_on(const WrittenTable *written, Relation source)
{
	Capture capture;
	Relation log = find_capture(source, &capture) ? open_free_log(source, &capture) : NULL;

	if (log == NULL)
		return;
	/* After TRUNCATE or a rewrite, the rows are no longer where the events say. */
	if (has_uncommitted_storage(source) || !log_fits(log, source))
		log_lost_changes(log);
	else if (!capture.follows || !try_writing_to_copies(written, source, &capture, log))
		write_to_log(written, source, log);
	relation_close(log, NoLock);
}

static bool
has_changes(const WrittenTable *written)
{
	for (Size i = 0; i < written->count; i++)
	{
		if (TransactionIdIsCurrentTransactionId(written->events[i].xid))
			return true;
	}
	return false;
}

void
require_no_pending_changes(void)
{
	ListCell *cell;

	foreach (cell, written_tables)
	{
		if (has_changes(lfirst(cell)))
			ereport(ERROR, (errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
							errmsg("this step cannot run in a transaction that has written a table "
								   "that is being copied"),
							errhint("Commit first.")));
	}
}

Mapping *
begin_step(Relation source, Relation *logs)
{
	Capture capture;

	PreventCommandIfReadOnly("a rewrite");
	require_no_pending_changes();
	if (!find_capture(source, &capture) || capture.logs[0] == capture.logs[1])
		report_outdated(source);
	for (int i = 0; i < LOG_COUNT; i++)
	{
		logs[i] = open_log(source, capture.logs[i], RowExclusiveLock);
		if (logs[i] == NULL || !log_fits(logs[i], source))
			report_outdated(source);
	}
	return begin_mapping(source, &capture, logs[0]);
}

static void
follow_transaction(XactEvent event, void *unused)
{
	List *tables = written_tables;
	ListCell *cell;

	written_tables = NIL;
	if (tables == NIL || (event != XACT_EVENT_PRE_COMMIT && event != XACT_EVENT_PRE_PREPARE))
		return;

	/* Reading a TOASTed value needs one. */
	PushActiveSnapshot(GetTransactionSnapshot());
	foreach (cell, tables)
	{
		const WrittenTable *written = lfirst(cell);
		Relation source =
			has_changes(written) ? try_relation_open(written->relid, RowExclusiveLock) : NULL;

		if (source == NULL)
			continue;
		pass_on(written, source);
		relation_close(source, NoLock);
	}
	PopActiveSnapshot();
}

static WrittenTable *
written_table(Oid relid)
{
	static bool following_transactions = false;
	MemoryContext caller;
	WrittenTable *written;
	ListCell *cell;

	foreach (cell, written_tables)
	{
		if (((WrittenTable *) lfirst(cell))->relid == relid)
			return lfirst(cell);
	}
	if (!following_transactions)
		RegisterXactCallback(follow_transaction, NULL);
	following_transactions = true;

	caller = MemoryContextSwitchTo(TopTransactionContext);
	written = palloc(sizeof(WrittenTable));
	*written = (WrittenTable){relid, 0, 16, palloc(16 * sizeof(Event))};
	written_tables = lappend(written_tables, written);
	MemoryContextSwitchTo(caller);
	return written;
}

static void
note_event(Relation source, Sign sign, HeapTuple row)
{
	WrittenTable *written = written_table(RelationGetRelid(source));

	if (written->count == written->room)
	{
		written->events = repalloc_huge(written->events, 2 * written->room * sizeof(Event));
		written->room *= 2;
	}
	written->events[written->count++] = (Event){GetCurrentTransactionId(), row->t_self, sign};
}

Datum
timeid_capture_change(PG_FUNCTION_ARGS)
{
	TriggerData *call = after_row_trigger(fcinfo);

	note_event(call->tg_relation, TRIGGER_FIRED_BY_INSERT(call->tg_event) ? ROW_ADDED : ROW_REMOVED,
			   call->tg_trigtuple);
	if (TRIGGER_FIRED_BY_UPDATE(call->tg_event))
		note_event(call->tg_relation, ROW_ADDED, call->tg_newtuple);
	return PointerGetDatum(NULL);
}
