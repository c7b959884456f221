#include "postgres.h"

#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_type.h"
#include "common/int.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "pg/migration/key_times.h"
#include "pg/rewrite/copies.h"
#include "pg/support/datum.h"
#include "pg/support/relations.h"

#define YEAR_10000_UNIX_MS INT64CONST(253402300800000)

enum
{
	NOTE_KEY,
	NOTE_TIME,
	NOTE_KIND,
	NOTE_COLUMN_COUNT
};

/* The kinds of note. */
#define TIMED 't'   /* of a version that was removed, or for a new row that has no time */
#define MISSING 'm' /* a link leads to this key, and found no row */
#define WATCHED 'w' /* the same, but the row has come, or has to */

typedef enum Sight
{
	AS_OF_SNAPSHOT,
	UNCOMMITTED_TOO
} Sight;

static Oid
base_type_of(Relation table, AttrNumber column)
{
	Oid type =
		column > 0 ? TupleDescAttr(RelationGetDescr(table), column - 1)->atttypid : InvalidOid;

	return OidIsValid(type) ? getBaseType(type) : InvalidOid;
}

KeyTimes *
open_key_times(const RewritePlan *plan, Snapshot snapshot)
{
	KeyTimes *keys = palloc0(sizeof(KeyTimes));
	Oid notes = private_relation(plan->schema, KEY_TIMES);

	keys->plan = plan;
	keys->snapshot = snapshot;
	keys->context = CurrentMemoryContext;
	keys->table = relation_open(plan->table, AccessShareLock);
	keys->key_type = base_type_of(keys->table, plan->key_column);
	keys->time_type = base_type_of(keys->table, plan->time_column);
	keys->time_zone = plan->time_zone == NULL ? NULL : pg_tzset(plan->time_zone);
	keys->notes = relation_open(notes, RowExclusiveLock);
	keys->may_have_times = snapshot == SnapshotSelf || has_rows(notes, snapshot);
	InitDirtySnapshot(keys->uncommitted_too);
	if (OidIsValid(lookup_type(keys->key_type)))
		return keys;
	close_key_times(keys);
	return NULL;
}

void
close_key_times(KeyTimes *keys)
{
	for (Sight sight = AS_OF_SNAPSHOT; sight <= UNCOMMITTED_TOO; sight++)
	{
		if (keys->row_scans[sight] != NULL)
			end_key_scan(keys->row_scans[sight]);
		if (keys->note_scans[sight] != NULL)
			end_key_scan(keys->note_scans[sight]);
	}
	if (keys->writer != NULL)
		end_writing(keys->writer);
	relation_close(keys->notes, NoLock);
	relation_close(keys->table, NoLock);
}

static Oid
primary_key_of(const KeyTimes *keys)
{
	ListCell *cell;

	foreach (cell, RelationGetIndexList(keys->table))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);
		bool fits = index->rd_index->indisprimary && index->rd_index->indnkeyatts == 1 &&
					index->rd_index->indkey.values[0] == keys->plan->key_column;

		index_close(index, NoLock);
		if (fits)
			return lfirst_oid(cell);
	}
	refuse_step(psprintf("\"%s\" has lost its primary key", RelationGetRelationName(keys->table)));
}

static Snapshot
snapshot_for(KeyTimes *keys, Sight sight)
{
	return sight == AS_OF_SNAPSHOT ? keys->snapshot : &keys->uncommitted_too;
}

static TupleTableSlot *
find_row(KeyTimes *keys, const OldKey *key, Sight sight)
{
	KeyScan **scan = &keys->row_scans[sight];

	if (*scan == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(keys->context);

		*scan = begin_key_scan(keys->table, primary_key_of(keys), 1, lookup_type(keys->key_type),
							   snapshot_for(keys, sight));
		MemoryContextSwitchTo(caller);
	}
	look_for_key(*scan, &key->value);
	return find_next_row(*scan) ? (*scan)->row : NULL;
}

static TupleTableSlot *
find_note(KeyTimes *keys, const OldKey *key, char kind, Sight sight)
{
	KeyScan **scan = &keys->note_scans[sight];

	if (*scan == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(keys->context);

		*scan = begin_key_scan(keys->notes, key_index_of(keys->notes), 1, InvalidOid,
							   snapshot_for(keys, sight));
		MemoryContextSwitchTo(caller);
	}
	look_for_key(*scan, (Datum[]){PointerGetDatum(key->text)});
	while (find_next_row(*scan))
	{
		if (DatumGetChar((*scan)->row->tts_values[NOTE_KIND]) == kind)
			return (*scan)->row;
	}
	return NULL;
}

static void
add_note(KeyTimes *keys, const OldKey *key, char kind, TimestampTz time)
{
	MemoryContext caller = MemoryContextSwitchTo(keys->context);
	TupleTableSlot *note;

	if (keys->writer == NULL)
		keys->writer = begin_writing(keys->notes);
	MemoryContextSwitchTo(caller);

	note = ExecClearTuple(keys->writer->slot);
	note->tts_values[NOTE_KEY] = PointerGetDatum(key->text);
	note->tts_values[NOTE_TIME] = TimestampTzGetDatum(time);
	note->tts_values[NOTE_KIND] = CharGetDatum(kind);
	memset(note->tts_isnull, false, NOTE_COLUMN_COUNT * sizeof(bool));
	ExecStoreVirtualTuple(note);
	insert_row(keys->writer);
}

static TimestampTz
noted_time(KeyTimes *keys, const OldKey *key)
{
	TupleTableSlot *note =
		keys->may_have_times ? find_note(keys, key, TIMED, AS_OF_SNAPSHOT) : NULL;

	return note == NULL ? NO_TIME : DatumGetTimestampTz(note->tts_values[NOTE_TIME]);
}

/* In the plan's zone and not the session's, since every writer must derive the same key. */
static TimestampTz
from_local_time(const KeyTimes *keys, Timestamp local)
{
	struct pg_tm parts;
	fsec_t fraction;

	if (keys->time_zone == NULL || !IS_VALID_TIMESTAMP(local) ||
		timestamp2tm(local, NULL, &parts, &fraction, NULL, NULL) != 0)
		return local;
	return local + DetermineTimeZoneOffset(&parts, keys->time_zone) * USECS_PER_SEC;
}

static TimestampTz
time_of_row(const KeyTimes *keys, const TupleTableSlot *row)
{
	int place = keys->plan->time_column - 1;
	Oid type = keys->time_type;
	TimestampTz time;

	if ((type != TIMESTAMPTZOID && type != TIMESTAMPOID && type != DATEOID) ||
		row->tts_isnull[place])
		return NO_TIME;
	if (type != DATEOID)
		time = DatumGetTimestampTz(row->tts_values[place]);
	else if (pg_mul_s64_overflow(DatumGetDateADT(row->tts_values[place]), USECS_PER_DAY, &time))
		return NO_TIME;
	if (type != TIMESTAMPTZOID)
		time = from_local_time(keys, time);
	if (time < unix_ms_to_timestamp(0) || time >= unix_ms_to_timestamp(YEAR_10000_UNIX_MS))
		return NO_TIME;
	return time;
}

static TimestampTz
time_or_start(const KeyTimes *keys, const TupleTableSlot *row)
{
	TimestampTz time = time_of_row(keys, row);

	return time == NO_TIME ? keys->plan->started : time;
}

static bool
has_null_key(const KeyTimes *keys, const TupleTableSlot *row)
{
	return row->tts_isnull[keys->plan->key_column - 1];
}

OldKey
key_of_row(const KeyTimes *keys, const TupleTableSlot *row)
{
	return old_key(row->tts_values[keys->plan->key_column - 1], keys->key_type, keys->key_type);
}

TimestampTz
time_of_own_key(KeyTimes *keys, const OldKey *key, const TupleTableSlot *row)
{
	TimestampTz time = noted_time(keys, key);

	return time == NO_TIME ? time_or_start(keys, row) : time;
}

TimestampTz
time_of_linked_key(KeyTimes *keys, const OldKey *key)
{
	/* The row first: if it is replaced meanwhile, its note is there by the time that we look. */
	TupleTableSlot *row = find_row(keys, key, AS_OF_SNAPSHOT);

	return row == NULL ? noted_time(keys, key) : time_of_own_key(keys, key, row);
}

bool
has_same_key_and_time(const KeyTimes *keys, const TupleTableSlot *a, const TupleTableSlot *b)
{
	return !has_null_key(keys, a) && !has_null_key(keys, b) &&
		   time_of_row(keys, a) == time_of_row(keys, b) &&
		   slices_equal(varlena_slice(key_of_row(keys, a).text),
						varlena_slice(key_of_row(keys, b).text));
}

void
note_removed_row(KeyTimes *keys, const TupleTableSlot *row)
{
	OldKey key;

	if (has_null_key(keys, row))
		return;
	key = key_of_row(keys, row);
	if (noted_time(keys, &key) == NO_TIME)
		add_note(keys, &key, TIMED, time_or_start(keys, row));
}

void
note_added_row(KeyTimes *keys, const TupleTableSlot *row)
{
	OldKey key;

	if (has_null_key(keys, row))
		return;
	key = key_of_row(keys, row);
	if (noted_time(keys, &key) != NO_TIME)
		return;
	if (time_of_row(keys, row) == NO_TIME)
		add_note(keys, &key, TIMED, GetCurrentTimestamp());
	if (find_note(keys, &key, MISSING, UNCOMMITTED_TOO) != NULL)
		add_note(keys, &key, WATCHED, NO_TIME);
}

static bool
is_on_its_way(KeyTimes *keys, const OldKey *key)
{
	return find_row(keys, key, UNCOMMITTED_TOO) != NULL ||
		   find_note(keys, key, TIMED, UNCOMMITTED_TOO) != NULL;
}

/* Another's note will do only if it is committed, since that writer may yet roll back. */
static void
add_note_once(KeyTimes *keys, const OldKey *key, char kind)
{
	if (find_note(keys, key, kind, UNCOMMITTED_TOO) == NULL ||
		TransactionIdIsValid(keys->uncommitted_too.xmin))
		add_note(keys, key, kind, NO_TIME);
}

void
note_missing_key(KeyTimes *keys, const OldKey *key, bool is_required)
{
	add_note_once(keys, key, MISSING);
	if (is_required || is_on_its_way(keys, key))
		add_note_once(keys, key, WATCHED);
}

static SysScanDesc
begin_watch_scan(const RewritePlan *plan, Relation notes, Snapshot snapshot)
{
	ScanKeyData key;

	ScanKeyInit(&key, NOTE_KIND + 1, BTEqualStrategyNumber, F_CHAREQ, CharGetDatum(WATCHED));
	return systable_beginscan(notes, private_relation(plan->schema, KEY_TIMES "_kind"), true,
							  snapshot, 1, &key);
}

bool
has_watched_keys(const RewritePlan *plan, Snapshot snapshot)
{
	Relation notes = relation_open(private_relation(plan->schema, KEY_TIMES), AccessShareLock);
	SysScanDesc scan = begin_watch_scan(plan, notes, snapshot);
	bool is_found = HeapTupleIsValid(systable_getnext(scan));

	systable_endscan(scan);
	relation_close(notes, NoLock);
	return is_found;
}

List *
take_late_keys(KeyTimes *keys, bool *is_row_lacking)
{
	SysScanDesc scan = begin_watch_scan(keys->plan, keys->notes, keys->snapshot);
	List *late_keys = NIL;
	HeapTuple note;

	while (HeapTupleIsValid(note = systable_getnext(scan)))
	{
		OldKey *key = palloc(sizeof(OldKey));
		bool is_null;

		*key = old_key(slot_getattr(scan->slot, NOTE_KEY + 1, &is_null), TEXTOID, keys->key_type);
		if (time_of_linked_key(keys, key) != NO_TIME)
			late_keys = lappend(late_keys, key);
		else if (is_on_its_way(keys, key))
			continue;
		else
			*is_row_lacking = true;
		simple_heap_delete(keys->notes, &note->t_self);
	}
	systable_endscan(scan);
	return late_keys;
}
