/*
 * Rows are looked for under SnapshotSelf. It sees the present at any isolation level, and takes no
 * predicate locks, so a writer gains no serialization failure from the copy.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "pg/rewrite/apply.h"
#include "pg/rewrite/copies.h"
#include "pg/rewrite/row_image.h"
#include "pg/support/compat_storage.h"

RowWriter *
writer_of(const Mapping *mapping, Copy *copy)
{
	MemoryContext caller = MemoryContextSwitchTo(mapping->context);

	if (copy->writer == NULL)
		copy->writer = begin_writing(copy->table);
	MemoryContextSwitchTo(caller);
	return copy->writer;
}

static KeyScan *
finder_of(const Mapping *mapping, Copy *copy)
{
	MemoryContext caller = MemoryContextSwitchTo(mapping->context);

	if (copy->finder == NULL)
		copy->finder = begin_key_scan(copy->table, key_index_of(copy->table), WHOLE_KEY, InvalidOid,
									  SnapshotSelf);
	MemoryContextSwitchTo(caller);
	return copy->finder;
}

static bool
is_on_hash(const KeyScan *finder)
{
	return finder->index->rd_index->indkey.values[0] == InvalidAttrNumber;
}

bool
has_key(Mapping *mapping)
{
	int last = list_length(mapping->copied->copies) - 1;

	return !is_on_hash(finder_of(mapping, open_copy(mapping, last)));
}

/* Such a row is the outcome of another change, and cannot be changed again in this command. */
static bool
is_from_this_command(TupleTableSlot *row)
{
	HeapTupleHeader header = ExecFetchSlotHeapTuple(row, false, NULL)->t_data;

	return TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(header)) &&
		   HeapTupleHeaderGetCmin(header) == GetCurrentCommandId(false);
}

/* What to do with a row that was found. False if another writer has taken it. */
typedef bool (*Change)(Copy *copy, void *argument);

static bool
change_next_match(Copy *copy, const TupleTableSlot *wanted, Change change, void *argument)
{
	while (find_next_row(copy->finder))
	{
		if (is_same_row(wanted, copy->finder->row) && !is_from_this_command(copy->finder->row) &&
			change(copy, argument))
			return true;
	}
	return false;
}

/* Of several rows that are alike, any will do. */
static bool
change_match(Mapping *mapping, Copy *copy, Change change, void *argument)
{
	TupleTableSlot *wanted = mapping->row;
	KeyScan *finder = finder_of(mapping, copy);
	Form_pg_index index = finder->index->rd_index;
	uint64 hash = is_on_hash(finder) ? hash_row(wanted) : 0;
	Datum key[INDEX_MAX_KEYS] = {Int64GetDatum((int64) hash)};
	bool is_found;

	/* Starting again would pass all those that were removed before it, each time. */
	if (hash != 0 && hash == copy->last_found && change_next_match(copy, wanted, change, argument))
		return true;

	for (int i = 0; !is_on_hash(finder) && i < index->indnkeyatts; i++)
		key[i] = wanted->tts_values[index->indkey.values[i] - 1];
	look_for_key(finder, key);
	is_found = change_next_match(copy, wanted, change, argument);
	copy->last_found = is_found ? hash : 0;
	return is_found;
}

static void
store_mapped_row(const Mapping *mapping, TupleTableSlot *slot)
{
	int count = slot->tts_tupleDescriptor->natts;

	ExecClearTuple(slot);
	memcpy(slot->tts_values, mapping->row->tts_values, count * sizeof(Datum));
	memcpy(slot->tts_isnull, mapping->row->tts_isnull, count * sizeof(bool));
	ExecStoreVirtualTuple(slot);
}

void
add_to_copy(Mapping *mapping, TupleTableSlot *row)
{
	RowWriter *writer = writer_of(mapping, map_row(mapping, row, TO_STORE));

	store_mapped_row(mapping, writer->slot);
	insert_row(writer);
}

static bool
delete_found(Copy *copy, void *is_moved)
{
	return delete_row_without_waiting(copy->table, &copy->finder->row->tts_tid, *(bool *) is_moved);
}

bool
remove_from_copy(Mapping *mapping, TupleTableSlot *row, bool is_moved)
{
	return change_match(mapping, map_row(mapping, row, TO_FIND), delete_found, &is_moved);
}

typedef struct Update
{
	const Mapping *mapping;
	Datum *values; /* of the mapped new row */
	bool *nulls;
} Update;

static bool
is_same_toast_value(Datum a, Datum b)
{
	return VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(a)) &&
		   VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(b)) &&
		   memcmp(DatumGetPointer(a), DatumGetPointer(b), VARSIZE_EXTERNAL(DatumGetPointer(a))) ==
			   0;
}

/* A value that the update left in the source's TOAST table is left in the copy's. */
static bool
update_found(Copy *copy, void *argument)
{
	const Update *update = argument;
	const TupleTableSlot *old = update->mapping->row;
	TupleTableSlot *row = writer_of(update->mapping, copy)->slot;

	ExecClearTuple(row);
	for (int i = 0; i < row->tts_tupleDescriptor->natts; i++)
	{
		bool is_kept = TupleDescAttr(row->tts_tupleDescriptor, i)->attlen == -1 &&
					   !old->tts_isnull[i] && !update->nulls[i] &&
					   is_same_toast_value(old->tts_values[i], update->values[i]);

		row->tts_values[i] = is_kept ? copy->finder->row->tts_values[i] : update->values[i];
		row->tts_isnull[i] = update->nulls[i];
	}
	ExecStoreVirtualTuple(row);
	return replace_row(copy->writer, &copy->finder->row->tts_tid, false);
}

bool
update_in_copy(Mapping *mapping, TupleTableSlot *old, TupleTableSlot *row)
{
	int count = mapping->row->tts_tupleDescriptor->natts;
	Update update = {mapping, palloc(count * sizeof(Datum)), palloc(count * sizeof(bool))};
	Copy *copy = map_row(mapping, row, TO_STORE);

	memcpy(update.values, mapping->row->tts_values, count * sizeof(Datum));
	memcpy(update.nulls, mapping->row->tts_isnull, count * sizeof(bool));
	if (map_row(mapping, old, TO_FIND) == copy)
		return change_match(mapping, copy, update_found, &update);

	if (!remove_from_copy(mapping, old, true))
		return false;
	add_to_copy(mapping, row);
	return true;
}
