#include "postgres.h"

#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/snapmgr.h"

#include "pg/support/compat_storage.h"
#include "pg/support/row_writer.h"

typedef struct IndexEntry
{
	Oid index;
	ItemPointerData row;
} IndexEntry;

RowWriter *
begin_writing(Relation table)
{
	RowWriter *writer = palloc0(sizeof(RowWriter));

	writer->estate = CreateExecutorState();
	writer->slot = table_slot_create(table, &writer->estate->es_tupleTable);
	writer->target = makeNode(ResultRelInfo);
	InitResultRelInfo(writer->target, table, 0, NULL, 0);
	ExecOpenIndices(writer->target, false);
	return writer;
}

static void
index_row(RowWriter *writer, StaleIndexes indexes)
{
	List *doubtful =
		insert_index_entries(writer->target, writer->estate, writer->slot, indexes, true);
	MemoryContext caller = MemoryContextSwitchTo(writer->estate->es_query_cxt);
	ListCell *cell;

	foreach (cell, doubtful)
	{
		IndexEntry *entry = palloc(sizeof(IndexEntry));

		*entry = (IndexEntry){lfirst_oid(cell), writer->slot->tts_tid};
		writer->unchecked = lappend(writer->unchecked, entry);
	}
	MemoryContextSwitchTo(caller);
	ResetPerTupleExprContext(writer->estate);
}

void
insert_row(RowWriter *writer)
{
	simple_table_tuple_insert(writer->target->ri_RelationDesc, writer->slot);
	index_row(writer, ALL_INDEXES);
}

bool
replace_row(RowWriter *writer, ItemPointer old, bool waits)
{
	StaleIndexes indexes;

	if (!update_row(writer->target->ri_RelationDesc, old, writer->slot, waits, &indexes))
		return false;
	index_row(writer, indexes);
	return true;
}

IndexInfo *
index_info(const RowWriter *writer, Relation index)
{
	for (int i = 0; i < writer->target->ri_NumIndices; i++)
	{
		if (writer->target->ri_IndexRelationDescs[i] == index)
			return writer->target->ri_IndexRelationInfo[i];
	}
	elog(ERROR, "index \"%s\" is not open", RelationGetRelationName(index));
}

static void
check_entry(RowWriter *writer, IndexEntry *entry)
{
	Relation table = writer->target->ri_RelationDesc;
	Relation index = index_open(entry->index, NoLock);

	CHECK_FOR_INTERRUPTS();
	if (table_tuple_fetch_row_version(table, &entry->row, SnapshotSelf, writer->slot))
		check_index_entry(index, index_info(writer, index), writer->estate, table, writer->slot);
	ResetPerTupleExprContext(writer->estate);
	index_close(index, NoLock);
}

void
end_writing(RowWriter *writer)
{
	ListCell *cell;

	foreach (cell, writer->unchecked)
		check_entry(writer, lfirst(cell));
	ExecCloseIndices(writer->target);
	ExecResetTupleTable(writer->estate->es_tupleTable, false);
	FreeExecutorState(writer->estate);
}
