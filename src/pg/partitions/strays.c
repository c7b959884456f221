/* Looks through a partition for a key that does not show its row to be old. */
#include "postgres.h"

#include "access/heapam.h"
#include "access/visibilitymap.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "bridge/ids/uuidv7.h"
#include "pg/migration/old_key.h"
#include "pg/support/datum.h"
#include "pg/support/relations.h"

PG_FUNCTION_INFO_V1(timeid_stray_key);

typedef struct Search
{
	Relation table;
	AttrNumber key;
	Oid type;
	int64 greatest_stray; /* for a bigint */
	BufferAccessStrategy strategy;
} Search;

static bool
is_stray(const Search *search, Datum key)
{
	int64_t time;

	if (search->type == INT8OID)
		return DatumGetInt64(key) <= search->greatest_stray;
	return !core_uuidv7_time(DatumGetUUIDP(key)->data, &time);
}

static text *
stray_on_page(const Search *search, BlockNumber block)
{
	Buffer buffer =
		ReadBufferExtended(search->table, MAIN_FORKNUM, block, RBM_NORMAL, search->strategy);
	Page page = BufferGetPage(buffer);
	text *stray = NULL;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	for (OffsetNumber line = FirstOffsetNumber;
		 stray == NULL && line <= PageGetMaxOffsetNumber(page); line++)
	{
		ItemId item = PageGetItemId(page, line);
		HeapTupleData row = {.t_len = ItemIdGetLength(item),
							 .t_tableOid = RelationGetRelid(search->table)};
		bool is_null;
		Datum key;

		if (!ItemIdIsNormal(item))
			continue;
		row.t_data = (HeapTupleHeader) PageGetItem(page, item);
		ItemPointerSet(&row.t_self, block, line);
		key = heap_getattr(&row, search->key, RelationGetDescr(search->table), &is_null);
		if (!is_null && is_stray(search, key) &&
			HeapTupleSatisfiesVisibility(&row, SnapshotSelf, buffer))
			stray = old_key(key, search->type, search->type).text;
	}
	UnlockReleaseBuffer(buffer);
	return stray;
}

/*
 * stray_key(table, key, greatest stray bigint, is_recheck): one of them as text, or NULL. It sees
 * the present, and past row security. A recheck skips the pages that no writer has touched since
 * the last vacuum, which the lock of the first check has kept away.
 */
Datum
timeid_stray_key(PG_FUNCTION_ARGS)
{
	Oid relid = PG_GETARG_OID(0);
	Search search = {.greatest_stray = PG_GETARG_INT64(2),
					 .strategy = GetAccessStrategy(BAS_BULKREAD)};
	Buffer map_page = InvalidBuffer;
	text *stray = NULL;
	BlockNumber pages;

	require_ownership(relid);
	search.table = table_open(relid, ShareUpdateExclusiveLock);
	search.key = get_attnum(relid, NameStr(*PG_GETARG_NAME(1)));
	search.type = search.key > 0 ? getBaseType(get_atttype(relid, search.key)) : InvalidOid;
	if (search.table->rd_rel->relam != HEAP_TABLE_AM_OID ||
		search.table->rd_rel->relkind != RELKIND_RELATION ||
		(search.type != UUIDOID && search.type != INT8OID))
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("\"%s\" is not an ordinary table with such a key",
							   RelationGetRelationName(search.table))));

	pages = RelationGetNumberOfBlocks(search.table);
	for (BlockNumber block = 0; stray == NULL && block < pages; block++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!PG_GETARG_BOOL(3) || !VM_ALL_VISIBLE(search.table, block, &map_page))
			stray = stray_on_page(&search, block);
	}
	if (BufferIsValid(map_page))
		ReleaseBuffer(map_page);
	FreeAccessStrategy(search.strategy);
	table_close(search.table, NoLock);
	fcinfo->isnull = stray == NULL;
	return PointerGetDatum(stray);
}
