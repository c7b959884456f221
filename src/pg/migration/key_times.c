/*
 * The time from which a key's new value is derived. For one old key it must never change, though
 * the row's time may, and the row may go. So it is the time of the first row seen with that key:
 * before any version of a row is removed, a trigger keeps its time in a table of notes.
 *
 * A link may also come before its row. The link's writer notes that and then looks for the row
 * again; the row's writer stores it and then looks for such a note. Both see what is uncommitted,
 * so one of them finds the other, and has the key watched until its links are corrected.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "common/int.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "pg/rewrite/mapping.h"
#include "pg/support/datum.h"
#include "pg/support/members.h"
#include "pg/support/relations.h"

PG_FUNCTION_INFO_V1(timeid_keep_key_time);
PG_FUNCTION_INFO_V1(timeid_key_time);
PG_FUNCTION_INFO_V1(timeid_link_time);

#define NO_TIME DT_NOBEGIN
#define YEAR_10000_UNIX_MS INT64CONST(253402300800000)

enum
{
	NOTE_KEY,
	NOTE_TIME,
	NOTE_KIND,
	NOTE_COLUMN_COUNT
};

/* The kinds of note. Only the first two have a time. */
#define KEPT 'k'     /* of a version that was removed */
#define ASSIGNED 'a' /* to a new row that has no time of its own */
#define MISSING 'm'  /* a link leads to this key, and found no row */
#define WATCHED 'w'  /* the same, but the row has come, or has to */

typedef struct Keys
{
	Relation table;
	AttrNumber key_column;
	AttrNumber time_column; /* 0 if there is none */
	TimestampTz start;      /* stands in for a row's time */
	Relation notes;
	Oid type; /* of the notes' keys, and of the values to look for */
	KeyScan *note_scan;
	KeyScan *row_scan; /* NULL until it is needed */
} Keys;

static Oid
base_type_of(Relation table, AttrNumber column)
{
	Oid type = column > 0 && column <= RelationGetNumberOfAttributes(table)
				   ? TupleDescAttr(RelationGetDescr(table), column - 1)->atttypid
				   : InvalidOid;

	return OidIsValid(type) ? getBaseType(type) : InvalidOid;
}

static Oid
lookup_type(Oid key_type)
{
	if (key_type == INT2OID || key_type == INT4OID)
		return INT8OID;
	return key_type == VARCHAROID ? TEXTOID : key_type;
}

static bool
is_index_on(Oid index_id, AttrNumber column)
{
	Relation index = index_open(index_id, AccessShareLock);
	bool is_on = index->rd_index->indnkeyatts == 1 && index->rd_index->indkey.values[0] == column;

	index_close(index, NoLock);
	return is_on;
}

static bool
notes_fit(const Keys *keys)
{
	return keys->notes->rd_rel->relrewrite == RelationGetRelid(keys->table) &&
		   RelationGetNumberOfAttributes(keys->notes) == NOTE_COLUMN_COUNT &&
		   RelationGetDescr(keys->notes)->constr == NULL && OidIsValid(keys->type) &&
		   base_type_of(keys->notes, NOTE_KEY + 1) == keys->type &&
		   base_type_of(keys->notes, NOTE_TIME + 1) == TIMESTAMPTZOID &&
		   base_type_of(keys->notes, NOTE_KIND + 1) == CHAROID &&
		   OidIsValid(key_index_of(keys->notes)) &&
		   is_index_on(key_index_of(keys->notes), NOTE_KEY + 1);
}

/* NULL if the trigger's arguments no longer fit, which the next plan notices by itself. */
static Keys *
open_keys(Relation table, const Trigger *trigger)
{
	Keys *keys = palloc0(sizeof(Keys));

	if (trigger->tgnargs != 4)
		return NULL;
	keys->table = table;
	keys->key_column = pg_strtoint16(trigger->tgargs[1]);
	keys->time_column = pg_strtoint16(trigger->tgargs[2]);
	keys->start = unix_ms_to_timestamp(strtoll(trigger->tgargs[3], NULL, 10));
	/* Last, since taking a lock can free the trigger. */
	keys->notes = try_relation_open(atooid(trigger->tgargs[0]), RowExclusiveLock);
	keys->type = lookup_type(base_type_of(table, keys->key_column));
	if (keys->notes == NULL)
		return NULL;
	if (!notes_fit(keys))
	{
		relation_close(keys->notes, NoLock);
		return NULL;
	}
	keys->note_scan =
		begin_key_scan(keys->notes, key_index_of(keys->notes), InvalidOid, SnapshotSelf);
	return keys;
}

static void
close_keys(Keys *keys)
{
	if (keys->row_scan != NULL)
		end_key_scan(keys->row_scan);
	end_key_scan(keys->note_scan);
	relation_close(keys->notes, NoLock);
}

/* A time without a zone is read as UTC, since every writer must derive the same key. */
static TimestampTz
usable_time(Datum value, bool is_null, Oid type)
{
	TimestampTz time;

	if (is_null || (type != TIMESTAMPTZOID && type != TIMESTAMPOID && type != DATEOID))
		return NO_TIME;
	if (type != DATEOID)
		time = DatumGetTimestampTz(value);
	else if (pg_mul_s64_overflow(DatumGetDateADT(value), USECS_PER_DAY, &time))
		return NO_TIME;
	if (time < unix_ms_to_timestamp(0) || time >= unix_ms_to_timestamp(YEAR_10000_UNIX_MS))
		return NO_TIME;
	return time;
}

static TimestampTz
time_of_row(const Keys *keys, TupleTableSlot *row)
{
	Oid type = base_type_of(keys->table, keys->time_column);
	bool is_null = true;
	Datum value = OidIsValid(type) ? slot_getattr(row, keys->time_column, &is_null) : (Datum) 0;

	return usable_time(value, is_null, type);
}

static TimestampTz
or_start(const Keys *keys, TimestampTz time)
{
	return time == NO_TIME ? keys->start : time;
}

static void
add_note(const Keys *keys, Datum key, char kind, TimestampTz time)
{
	RowWriter *writer;
	Oid user;
	int context;

	/* Its owner could give it an index with a function of any kind. */
	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(keys->notes->rd_rel->relowner, context | SECURITY_RESTRICTED_OPERATION);
	writer = begin_writing(keys->notes);
	writer->slot->tts_values[NOTE_KEY] = key;
	writer->slot->tts_values[NOTE_TIME] = TimestampTzGetDatum(time);
	writer->slot->tts_values[NOTE_KIND] = CharGetDatum(kind);
	memset(writer->slot->tts_isnull, false, NOTE_COLUMN_COUNT * sizeof(bool));
	ExecStoreVirtualTuple(writer->slot);
	insert_row(writer);
	end_writing(writer);
	SetUserIdAndSecContext(user, context);
}

static bool
is_own_row(TupleTableSlot *row)
{
	return TransactionIdIsCurrentTransactionId(
		HeapTupleHeaderGetXmin(ExecFetchSlotHeapTuple(row, false, NULL)->t_data));
}

static bool
find_note(KeyScan *scan, Datum key, char kind)
{
	look_for_key(scan, &key);
	while (find_next_row(scan))
	{
		if (DatumGetChar(scan->row->tts_values[NOTE_KIND]) == kind)
			return true;
	}
	return false;
}

/* One transaction can leave both kinds, if it puts a new row in the place of an old one. */
static TimestampTz
noted_time(const Keys *keys, Datum key, bool counts_own_notes)
{
	TupleTableSlot *note = keys->note_scan->row;
	TimestampTz time = NO_TIME;

	look_for_key(keys->note_scan, &key);
	while (find_next_row(keys->note_scan))
	{
		char kind = DatumGetChar(note->tts_values[NOTE_KIND]);

		if ((kind == KEPT || (kind == ASSIGNED && time == NO_TIME)) &&
			(counts_own_notes || !is_own_row(note)))
			time = DatumGetTimestampTz(note->tts_values[NOTE_TIME]);
	}
	return time;
}

static Datum
key_of_row(const Keys *keys, TupleTableSlot *row, bool *is_null)
{
	Datum key = slot_getattr(row, keys->key_column, is_null);
	Oid type = base_type_of(keys->table, keys->key_column);

	if (type == INT2OID)
		return Int64GetDatum(DatumGetInt16(key));
	return type == INT4OID ? Int64GetDatum(DatumGetInt32(key)) : key;
}

static void
keep_time_of_removed(const Keys *keys, TupleTableSlot *row)
{
	bool is_null;
	Datum key = key_of_row(keys, row, &is_null);

	/* No link can have been derived from a version that was never committed. */
	if (!is_null && !is_own_row(row) && noted_time(keys, key, false) == NO_TIME)
		add_note(keys, key, KEPT, or_start(keys, time_of_row(keys, row)));
}

static void
note_added(const Keys *keys, TupleTableSlot *row)
{
	bool is_null;
	Datum key = key_of_row(keys, row, &is_null);
	SnapshotData uncommitted_too;
	KeyScan *scan;

	if (is_null || noted_time(keys, key, true) != NO_TIME)
		return;
	if (time_of_row(keys, row) == NO_TIME)
		add_note(keys, key, ASSIGNED, GetCurrentTimestamp());

	InitDirtySnapshot(uncommitted_too);
	scan = begin_key_scan(keys->notes, key_index_of(keys->notes), InvalidOid, &uncommitted_too);
	if (find_note(scan, key, MISSING))
		add_note(keys, key, WATCHED, NO_TIME);
	end_key_scan(scan);
}

Datum
timeid_keep_key_time(PG_FUNCTION_ARGS)
{
	TriggerData *call = after_row_trigger(fcinfo);
	Keys *keys = open_keys(call->tg_relation, call->tg_trigger);

	if (keys == NULL)
		return PointerGetDatum(NULL);
	if (TRIGGER_FIRED_BY_INSERT(call->tg_event))
		note_added(keys, call->tg_trigslot);
	else
		keep_time_of_removed(keys, call->tg_trigslot);
	if (TRIGGER_FIRED_BY_UPDATE(call->tg_event))
		note_added(keys, call->tg_newslot);
	close_keys(keys);
	return PointerGetDatum(NULL);
}

static void
release_keys(Datum argument)
{
	Keys *keys = (Keys *) DatumGetPointer(argument);

	close_keys(keys);
	relation_close(keys->table, NoLock);
}

/* For a call whose first arguments are the table and a key. A mapping keeps them open. */
static Keys *
keys_for_call(FunctionCallInfo fcinfo)
{
	Keys *keys = fcinfo->flinfo->fn_extra;
	MemoryContext caller;
	Relation table;
	Oid function;

	if (keys != NULL && RelationGetRelid(keys->table) == PG_GETARG_OID(0))
		return keys;
	PreventCommandIfReadOnly("a migration");
	table = open_own_table(PG_GETARG_OID(0), AccessShareLock);
	function = find_internal_function("keep_key_time", 0, NULL);

	keys = NULL;
	caller = MemoryContextSwitchTo(mapping_context ? mapping_context->ecxt_per_query_memory
												   : CurrentMemoryContext);
	for (int i = 0; table->trigdesc != NULL && i < table->trigdesc->numtriggers; i++)
	{
		if (table->trigdesc->triggers[i].tgfoid != function)
			continue;
		keys = open_keys(table, &table->trigdesc->triggers[i]);
		break;
	}
	MemoryContextSwitchTo(caller);
	if (keys == NULL || getBaseType(get_fn_expr_argtype(fcinfo->flinfo, 1)) != keys->type)
		report_outdated(table);

	if (mapping_context != NULL &&
		fcinfo->flinfo->fn_mcxt == mapping_context->ecxt_per_query_memory)
	{
		RegisterExprContextCallback(mapping_context, release_keys, PointerGetDatum(keys));
		fcinfo->flinfo->fn_extra = keys;
	}
	return keys;
}

static Datum
return_time(FunctionCallInfo fcinfo, Keys *keys, TimestampTz time)
{
	if (fcinfo->flinfo->fn_extra != keys)
		release_keys(PointerGetDatum(keys));
	fcinfo->isnull = time == NO_TIME;
	PG_RETURN_TIMESTAMPTZ(time);
}

/* key_time(table, key, the row's own time) */
Datum
timeid_key_time(PG_FUNCTION_ARGS)
{
	Keys *keys;
	TimestampTz time;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		PG_RETURN_NULL();
	keys = keys_for_call(fcinfo);
	time = noted_time(keys, PG_GETARG_DATUM(1), true);
	if (time == NO_TIME)
		time = or_start(keys, usable_time(PG_GETARG_DATUM(2), PG_ARGISNULL(2),
										  get_fn_expr_argtype(fcinfo->flinfo, 2)));
	return return_time(fcinfo, keys, time);
}

static KeyScan *
begin_row_scan(const Keys *keys, Snapshot snapshot)
{
	ListCell *cell;

	foreach (cell, RelationGetIndexList(keys->table))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);
		bool is_primary = index->rd_index->indisprimary;

		index_close(index, NoLock);
		if (is_primary && is_index_on(lfirst_oid(cell), keys->key_column))
			return begin_key_scan(keys->table, lfirst_oid(cell), keys->type, snapshot);
	}
	report_outdated(keys->table);
}

static void
note_missing(const Keys *keys, Datum key, char kind)
{
	SnapshotData uncommitted_too;
	KeyScan *scan;

	if (!find_note(keys->note_scan, key, kind))
		add_note(keys, key, kind, NO_TIME);

	InitDirtySnapshot(uncommitted_too);
	scan = begin_row_scan(keys, &uncommitted_too);
	look_for_key(scan, &key);
	if (kind == MISSING && (find_next_row(scan) || noted_time(keys, key, true) != NO_TIME))
		add_note(keys, key, WATCHED, NO_TIME);
	end_key_scan(scan);
}

/* link_time(table, link, the kind of note to leave if there is no such key) */
Datum
timeid_link_time(PG_FUNCTION_ARGS)
{
	Keys *keys = keys_for_call(fcinfo);
	Datum key = PG_GETARG_DATUM(1);
	char kind = PG_GETARG_CHAR(2);
	TimestampTz of_row = NO_TIME;
	TimestampTz time;

	if (keys->row_scan == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(keys));

		keys->row_scan = begin_row_scan(keys, SnapshotSelf);
		MemoryContextSwitchTo(caller);
	}

	/* The row first: if it is replaced meanwhile, its note is there by the time that we look. */
	look_for_key(keys->row_scan, &key);
	if (find_next_row(keys->row_scan))
		of_row = or_start(keys, time_of_row(keys, keys->row_scan->row));
	time = noted_time(keys, key, true);
	if (time == NO_TIME)
		time = of_row;

	if (time == NO_TIME && (kind == MISSING || kind == WATCHED))
		note_missing(keys, key, kind);
	return return_time(fcinfo, keys, time);
}
