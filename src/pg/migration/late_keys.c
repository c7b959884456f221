#include "postgres.h"

#include "access/relscan.h"
#include "access/xact.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/uuid.h"

#include "pg/migration/late_keys.h"
#include "pg/migration/new_keys.h"
#include "pg/migration/uuid_text.h"
#include "pg/rewrite/apply.h"

typedef struct Correction
{
	pg_uuid_t dangling; /* first, so that a UUID can be compared with it */
	Datum link;
} Correction;

typedef struct Repair
{
	Mapping *mapping;
	Copy *copy;
	List *links; /* their places in a row */
	Correction *corrections;
	int count;
	void (*on_row)(void *argument);
	void *argument;
} Repair;

static int
compare_uuids(const void *a, const void *b)
{
	return memcmp(a, b, UUID_LEN);
}

static const Correction *
correction_for(const Repair *repair, Datum uuid)
{
	if (uuid == (Datum) 0)
		return NULL;
	return bsearch(DatumGetUUIDP(uuid), repair->corrections, repair->count, sizeof(Correction),
				   compare_uuids);
}

static void
repair_row(const Repair *repair, TupleTableSlot *row)
{
	RowWriter *writer = writer_of(repair->mapping, repair->copy);
	TupleTableSlot *repaired = ExecClearTuple(writer->slot);
	int count = row->tts_tupleDescriptor->natts;
	bool is_changed = false;
	ListCell *cell;

	next_row(repair->mapping);
	repair->on_row(repair->argument);
	slot_getallattrs(row);
	memcpy(repaired->tts_values, row->tts_values, count * sizeof(Datum));
	memcpy(repaired->tts_isnull, row->tts_isnull, count * sizeof(bool));
	foreach (cell, repair->links)
	{
		int place = lfirst_int(cell);
		bool is_text = repair->mapping->copied->conversions[place] == TEXT_LINK;
		Datum value = row->tts_values[place];
		const Correction *correction;

		if (row->tts_isnull[place])
			continue;
		correction = correction_for(repair, is_text ? uuid_in_text(value) : value);
		if (correction == NULL)
			continue;
		repaired->tts_values[place] =
			is_text ? spelled_like(value, correction->link) : correction->link;
		is_changed = true;
	}
	ExecStoreVirtualTuple(repaired);
	if (is_changed && !replace_row(writer, &row->tts_tid, true))
		refuse_step("a copy was changed during this step");
}

static Oid
index_on(Relation table, int place)
{
	ListCell *cell;

	foreach (cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);
		bool fits = index->rd_rel->relam == BTREE_AM_OID && index->rd_opcintype[0] == UUIDOID &&
					index->rd_index->indkey.values[0] == place + 1 &&
					RelationGetIndexPredicate(index) == NIL;

		index_close(index, NoLock);
		if (fits)
			return lfirst_oid(cell);
	}
	return InvalidOid;
}

static void
repair_by_index(const Repair *repair, Oid index)
{
	KeyScan *scan = begin_key_scan(repair->copy->table, index, 1, InvalidOid, SnapshotSelf);

	for (int i = 0; i < repair->count; i++)
	{
		look_for_key(scan, (Datum[]){UUIDPGetDatum(&repair->corrections[i].dangling)});
		while (find_next_row(scan))
			repair_row(repair, scan->row);
	}
	end_key_scan(scan);
}

static void
repair_all_rows(const Repair *repair)
{
	SysScanDesc scan =
		systable_beginscan(repair->copy->table, InvalidOid, false, SnapshotSelf, 0, NULL);

	while (HeapTupleIsValid(systable_getnext(scan)))
		repair_row(repair, scan->slot);
	systable_endscan(scan);
}

void
repair_links(Mapping *mapping, const List *late_keys, void (*on_row)(void *argument),
			 void *argument)
{
	const char *conversions = mapping->copied->conversions;
	Repair repair = {mapping, open_copy(mapping, 0), NIL, NULL, 0, on_row, argument};
	ListCell *cell;

	MemoryContextSwitchTo(mapping->context);
	for (int place = 0; conversions[place] != '\0'; place++)
	{
		if (conversions[place] == LINK || conversions[place] == REQUIRED_LINK ||
			conversions[place] == TEXT_LINK)
			repair.links = lappend_int(repair.links, place);
	}
	if (late_keys == NIL || repair.links == NIL)
		return;

	repair.corrections = palloc(list_length(late_keys) * sizeof(Correction));
	foreach (cell, late_keys)
	{
		Correction *correction = &repair.corrections[repair.count++];

		correction->dangling = *DatumGetUUIDP(dangling_link(lfirst(cell), mapping->keys->key_type));
		if (!find_new_key(mapping->keys, lfirst(cell), &correction->link))
			elog(ERROR, "a key that had come is gone");
	}
	qsort(repair.corrections, repair.count, sizeof(Correction), compare_uuids);

	foreach (cell, repair.links)
	{
		Oid index;

		MemoryContextSwitchTo(mapping->context);
		index = index_on(repair.copy->table, lfirst_int(cell));
		if (!OidIsValid(index))
		{
			repair_all_rows(&repair);
			break;
		}
		repair_by_index(&repair, index);
	}
	/* The log may remove the rows that were repaired. */
	CommandCounterIncrement();
}
