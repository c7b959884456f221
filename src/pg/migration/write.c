/*
 * Writes a migration's twin columns. For the application those rows do not change, so this is no
 * UPDATE: no trigger or rule fires, and no constraint is checked but those that indexes enforce.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/array.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "pg/migration/migration.h"
#include "pg/support/row_writer.h"
#include "pg/support/search_path.h"

PG_FUNCTION_INFO_V1(timeid_write_twins);

typedef struct Elements
{
	Datum *values;
	bool *nulls;
	int count;
} Elements;

static Elements
elements_of(ArrayType *array)
{
	Elements elements;
	int16 length;
	bool by_value;
	char alignment;

	get_typlenbyvalalign(ARR_ELEMTYPE(array), &length, &by_value, &alignment);
	deconstruct_array(array, ARR_ELEMTYPE(array), length, by_value, alignment, &elements.values,
					  &elements.nulls, &elements.count);
	return elements;
}

/* Only what the server trusts nothing about: a nullable column of a type without constraints. */
static int *
find_twins(Relation table, Elements names, Oid type)
{
	int *offsets = palloc(names.count * sizeof(int));

	for (int i = 0; i < names.count; i++)
	{
		const char *name = names.nulls[i] ? "" : NameStr(*DatumGetName(names.values[i]));
		Form_pg_attribute column;

		offsets[i] = get_attnum(RelationGetRelid(table), name) - 1;
		column = offsets[i] < 0 ? NULL : TupleDescAttr(RelationGetDescr(table), offsets[i]);
		if (column == NULL || strncmp(name, "timeid_", strlen("timeid_")) != 0 ||
			column->atttypid != type || (type != UUIDOID && type != INT8OID) ||
			column->attnotnull || column->attgenerated != '\0')
			ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
							errmsg("\"%s\" is not a column that a migration has added", name)));
	}
	return offsets;
}

/* Returns how many rows it wrote. It skips those that others have changed since the snapshot. */
Datum
timeid_write_twins(PG_FUNCTION_ARGS)
{
	Relation table = open_own_relation(PG_GETARG_OID(0), RELKIND_RELATION, RowExclusiveLock);
	Elements names = elements_of(PG_GETARG_ARRAYTYPE_P(1));
	Elements rows = elements_of(PG_GETARG_ARRAYTYPE_P(2));
	ArrayType *matrix = PG_GETARG_ARRAYTYPE_P(3);
	Elements cells = elements_of(matrix);
	int *twins = find_twins(table, names, ARR_ELEMTYPE(matrix));
	BlockNumber pages = RelationGetNumberOfBlocks(table);
	int settings = use_default_search_path();
	RowWriter *writer = begin_writing(table);
	TupleTableSlot *old = table_slot_create(table, NULL);
	int64 written = 0;

	PreventCommandIfReadOnly("a migration");
	if (cells.count != (int64) rows.count * names.count)
		elog(ERROR, "each row needs a value for each column");

	for (int row = 0; row < rows.count; row++)
	{
		ItemPointer tid = (ItemPointer) DatumGetPointer(rows.values[row]);
		TupleTableSlot *slot = writer->slot;

		CHECK_FOR_INTERRUPTS();
		if (rows.nulls[row] || !ItemPointerIsValid(tid) ||
			ItemPointerGetBlockNumber(tid) >= pages ||
			!table_tuple_fetch_row_version(table, tid, GetActiveSnapshot(), old))
			continue;

		slot_getallattrs(old);
		ExecClearTuple(slot);
		memcpy(slot->tts_values, old->tts_values, old->tts_nvalid * sizeof(Datum));
		memcpy(slot->tts_isnull, old->tts_isnull, old->tts_nvalid * sizeof(bool));
		for (int i = 0; i < names.count; i++)
		{
			slot->tts_values[twins[i]] = cells.values[row * names.count + i];
			slot->tts_isnull[twins[i]] = cells.nulls[row * names.count + i];
		}
		ExecStoreVirtualTuple(slot);
		written += write_row(writer, tid);
	}

	ExecDropSingleTupleTableSlot(old);
	end_writing(writer);
	AtEOXact_GUC(false, settings);
	table_close(table, NoLock);
	PG_RETURN_INT64(written);
}
