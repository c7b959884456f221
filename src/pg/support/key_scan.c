#include "postgres.h"

#include "access/relscan.h"
#include "access/tableam.h"
#include "catalog/pg_am.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "pg/support/compat.h"
#include "pg/support/key_scan.h"

static void
init_key(KeyScan *scan, int column, Oid type)
{
	Relation index = scan->index;
	Oid own_type = index->rd_opcintype[column];
	Oid equals = get_opfamily_member(index->rd_opfamily[column], own_type,
									 OidIsValid(type) ? type : own_type, BTEqualStrategyNumber);

	if (!OidIsValid(equals))
		elog(ERROR, "index \"%s\" cannot look for that type", RelationGetRelationName(index));
	ScanKeyEntryInitialize(&scan->keys[column], 0, (AttrNumber) (column + 1), BTEqualStrategyNumber,
						   type, index->rd_indcollation[column], get_opcode(equals), (Datum) 0);
}

KeyScan *
begin_key_scan(Relation table, Oid index, int key_count, Oid type, Snapshot snapshot)
{
	KeyScan *scan = palloc(sizeof(KeyScan));

	scan->index = index_open(index, AccessShareLock);
	if (scan->index->rd_index->indrelid != RelationGetRelid(table) ||
		scan->index->rd_rel->relam != BTREE_AM_OID || !scan->index->rd_index->indisvalid)
		elog(ERROR, "index \"%s\" is not a valid B-tree on \"%s\"",
			 RelationGetRelationName(scan->index), RelationGetRelationName(table));

	if (key_count == WHOLE_KEY)
		key_count = IndexRelationGetNumberOfKeyAttributes(scan->index);
	for (int i = 0; i < key_count; i++)
		init_key(scan, i, i == 0 ? type : InvalidOid);
	scan->scan = begin_index_scan(table, scan->index, snapshot, key_count);
	scan->row = table_slot_create(table, NULL);
	return scan;
}

void
look_for_key(KeyScan *scan, const Datum *values)
{
	int key_count = scan->scan->numberOfKeys;
	/* What an index scan allocates, it keeps. */
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(scan));

	for (int i = 0; i < key_count; i++)
		scan->keys[i].sk_argument = values[i];
	index_rescan(scan->scan, scan->keys, key_count, NULL, 0);
	MemoryContextSwitchTo(caller);
}

bool
find_next_row(KeyScan *scan)
{
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(scan));
	bool found = index_getnext_slot(scan->scan, ForwardScanDirection, scan->row);

	MemoryContextSwitchTo(caller);
	if (found)
		slot_getallattrs(scan->row);
	return found;
}

void
end_key_scan(KeyScan *scan)
{
	ExecDropSingleTupleTableSlot(scan->row);
	index_endscan(scan->scan);
	index_close(scan->index, NoLock);
	pfree(scan);
}
