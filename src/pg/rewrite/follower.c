/* Passes a writer's changes on as it commits: straight to the copies, or else to the log. */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "pg/rewrite/apply.h"
#include "pg/rewrite/changes.h"
#include "pg/rewrite/log.h"
#include "pg/support/relations.h"
#include "pg/support/subtransaction.h"

PG_FUNCTION_INFO_V1(timeid_note_change);

/* Longer than a step waits for its locks, so that a step in vain sends no change to the log. */
#define LOCK_TIMEOUT "400ms"

typedef struct Source
{
	Relation table;
	WrittenTable *written;
	CopiedTable *copied;
} Source;

/* A transaction's changes to the tables of one plan. */
typedef struct Changes
{
	RewritePlan *plan;
	Relation log;
	List *sources;
	MemoryContext row_context;
} Changes;

/* In two passes, since one transaction can give a key from one row to another. */
static void
note_keys(const Changes *changes, const Source *source)
{
	KeyTimes *keys = open_key_times(changes->plan, SnapshotSelf);
	MemoryContext caller = CurrentMemoryContext;

	if (keys == NULL)
	{
		log_doubt(changes->log);
		return;
	}
	for (Sign sign = ROW_REMOVED; sign <= ROW_ADDED; sign += ROW_ADDED - ROW_REMOVED)
	{
		ChangeScan *scan = begin_change_scan(source->written, source->table);

		MemoryContextSwitchTo(changes->row_context);
		while (read_change(scan))
		{
			MemoryContextReset(changes->row_context);
			if (scan->old_row != NULL && scan->new_row != NULL &&
				has_same_key_and_time(keys, scan->old_row, scan->new_row))
				continue;
			if (sign == ROW_REMOVED && scan->old_row != NULL)
				note_removed_row(keys, scan->old_row);
			else if (sign == ROW_ADDED && scan->new_row != NULL)
				note_added_row(keys, scan->new_row);
		}
		MemoryContextSwitchTo(caller);
		end_change_scan(scan);
	}
	close_key_times(keys);
}

static void
write_to_log(const Changes *changes, const Source *source)
{
	ChangeScan *scan = begin_change_scan(source->written, source->table);
	MemoryContext caller = MemoryContextSwitchTo(changes->row_context);

	while (read_change(scan))
	{
		if (scan->old_row != NULL)
			log_change(changes->log, source->written->relid, ROW_REMOVED, scan->old_row);
		if (scan->new_row != NULL)
			log_change(changes->log, source->written->relid, ROW_ADDED, scan->new_row);
		MemoryContextReset(changes->row_context);
	}
	MemoryContextSwitchTo(caller);
	end_change_scan(scan);
}

static bool
apply_change(Mapping *mapping, const ChangeScan *change)
{
	next_row(mapping);
	if (change->new_row == NULL)
		return remove_from_copy(mapping, change->old_row, change->is_moved);
	if (change->old_row != NULL)
		return update_in_copy(mapping, change->old_row, change->new_row);
	add_to_copy(mapping, change->new_row);
	return true;
}

static bool
write_to_copies(void *argument)
{
	const Changes *changes = argument;
	int settings = NewGUCNestLevel();
	ListCell *cell;

	/* Whoever holds a lock on a copy must not hold up the application. */
	set_for_now("lock_timeout", LOCK_TIMEOUT);
	foreach (cell, changes->sources)
	{
		const Source *source = lfirst(cell);
		Mapping *mapping =
			begin_mapping(changes->plan, source->copied, source->table, SnapshotSelf);
		ChangeScan *scan;

		if (source->written->count > 1 && !has_key(mapping))
			sort_changes(source->written, source->table);
		scan = begin_change_scan(source->written, source->table);
		while (read_change(scan))
		{
			/* An earlier change to that row is still in the log. */
			if (!apply_change(mapping, scan))
				return false;
		}
		end_change_scan(scan);
		end_mapping(mapping);
	}
	AtEOXact_GUC(false, settings);
	return true;
}

/* All of them or none. What fails here is no error of the writer's. */
static bool
try_writing_to_copies(Changes *changes)
{
	return (changes->plan->phase == FOLLOWING || changes->plan->phase == READY) &&
		   attempt_quietly(write_to_copies, changes);
}

static void
add_source(Changes *changes, WrittenTable *written)
{
	Source *source = palloc(sizeof(Source));

	*source = (Source){try_relation_open(written->relid, RowExclusiveLock), written,
					   read_copied_table(changes->plan, written->relid)};
	if (source->table == NULL)
		return;
	if (is_abandoned(source->copied, source->table))
	{
		relation_close(source->table, NoLock);
		return;
	}
	changes->sources = lappend(changes->sources, source);
	if (changes->plan->scheme != NULL && written->relid == changes->plan->table)
		note_keys(changes, source);
}

static void
pass_on_to_plan(Oid schema, List *tables)
{
	Changes changes = {.log = open_free_log(schema)};
	bool is_copied;
	ListCell *cell;

	changes.plan = read_plan(schema);
	changes.row_context =
		AllocSetContextCreate(CurrentMemoryContext, "timeid row", ALLOCSET_DEFAULT_SIZES);
	foreach (cell, changes.plan->phase == SWAPPED ? NIL : tables)
	{
		WrittenTable *written = lfirst(cell);

		if (written->schema == schema && has_changes(written))
			add_source(&changes, written);
	}

	is_copied = try_writing_to_copies(&changes);
	foreach (cell, changes.sources)
	{
		if (!is_copied)
			write_to_log(&changes, lfirst(cell));
		relation_close(((Source *) lfirst(cell))->table, NoLock);
	}
	relation_close(changes.log, NoLock);
}

static void
pass_on_changes(List *tables)
{
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	List *schemas = NIL;
	ListCell *cell;

	foreach (cell, tables)
	{
		const WrittenTable *written = lfirst(cell);

		/* This transaction may have dropped the plan's table, and the plan with it. */
		if (has_changes(written) &&
			SearchSysCacheExists1(NAMESPACEOID, ObjectIdGetDatum(written->schema)))
			schemas = list_append_unique_oid(schemas, written->schema);
	}
	/* Reading a TOASTed value needs one. */
	PushActiveSnapshot(GetTransactionSnapshot());
	foreach (cell, schemas)
		pass_on_to_plan(lfirst_oid(cell), tables);
	PopActiveSnapshot();
	MemoryContextSwitchTo(caller);
}

static void
end_transaction(XactEvent event, void *unused)
{
	List *tables = take_written_tables();

	if (tables != NIL && (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE))
		pass_on_changes(tables);
}

Datum
timeid_note_change(PG_FUNCTION_ARGS)
{
	static bool is_registered = false;

	if (!is_registered)
		RegisterXactCallback(end_transaction, NULL);
	is_registered = true;
	note_change(after_row_trigger(fcinfo));
	return PointerGetDatum(NULL);
}
