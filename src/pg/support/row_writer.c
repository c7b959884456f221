#include "postgres.h"

#include "access/tableam.h"
#include "executor/executor.h"

#include "pg/support/compat.h"
#include "pg/support/row_writer.h"

RowWriter *
begin_writing(Relation table)
{
	RowWriter *writer = palloc(sizeof(RowWriter));

	writer->estate = CreateExecutorState();
	writer->slot = table_slot_create(table, &writer->estate->es_tupleTable);
	writer->target = makeNode(ResultRelInfo);
	InitResultRelInfo(writer->target, table, 0, NULL, 0);
	ExecOpenIndices(writer->target, false);
	return writer;
}

void
insert_row(RowWriter *writer)
{
	ResetPerTupleExprContext(writer->estate);
	simple_table_tuple_insert(writer->target->ri_RelationDesc, writer->slot);
	insert_index_entries(writer->target, writer->estate, writer->slot);
}

bool
replace_row(RowWriter *writer, ItemPointer old)
{
	ResetPerTupleExprContext(writer->estate);
	return update_row(writer->target, writer->estate, old, writer->slot);
}

void
end_writing(RowWriter *writer)
{
	ExecCloseIndices(writer->target);
	ExecResetTupleTable(writer->estate->es_tupleTable, false);
	FreeExecutorState(writer->estate);
}
