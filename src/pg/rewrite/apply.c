/*
 * Rows are looked for under SnapshotSelf. It sees the present at any isolation level, and takes no
 * predicate locks, so a writer gains no serialization failure from the copy.
 */
#include "postgres.h"

#include "catalog/index.h"
#include "common/hashfn.h"
#include "executor/executor.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "pg/rewrite/apply.h"
#include "pg/support/compat.h"

PG_FUNCTION_INFO_V1(timeid_hash_images);

/* Byte for byte: an older version with the same key, or with 1.0 for 1.00, is another row. */
static bool
is_same_row(const TupleTableSlot *a, const TupleTableSlot *b)
{
	for (int i = 0; i < a->tts_tupleDescriptor->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(a->tts_tupleDescriptor, i);

		if (a->tts_isnull[i] != b->tts_isnull[i])
			return false;
		if (!a->tts_isnull[i] &&
			!datum_image_eq(a->tts_values[i], b->tts_values[i], column->attbyval, column->attlen))
			return false;
	}
	return true;
}

static IndexInfo *
index_info(const RowWriter *writer, Relation index)
{
	for (int i = 0; i < writer->target->ri_NumIndices; i++)
	{
		if (writer->target->ri_IndexRelationDescs[i] == index)
			return writer->target->ri_IndexRelationInfo[i];
	}
	elog(ERROR, "index \"%s\" is not open", RelationGetRelationName(index));
}

/* The row to remove is in the writer's slot. Of several that are alike, any will do. */
static bool
remove_row(Copy *copy)
{
	TupleTableSlot *wanted = copy->writer->slot;
	Datum key[INDEX_MAX_KEYS];
	bool is_null[INDEX_MAX_KEYS];

	GetPerTupleExprContext(copy->writer->estate)->ecxt_scantuple = wanted;
	ResetPerTupleExprContext(copy->writer->estate);
	FormIndexDatum(index_info(copy->writer, copy->finder->index), wanted, copy->writer->estate, key,
				   is_null);
	if (memchr(is_null, true, IndexRelationGetNumberOfKeyAttributes(copy->finder->index)) != NULL)
		return false;

	look_for_key(copy->finder, key);
	while (find_next_row(copy->finder))
	{
		if (is_same_row(wanted, copy->finder->row) &&
			delete_row_without_waiting(copy->table, &copy->finder->row->tts_tid))
			return true;
	}
	return false;
}

void
apply_change(Mapping *mapping)
{
	bool is_added = DatumGetInt16(mapping->change->tts_values[LOG_SIGN]) == ROW_ADDED;
	Copy *copy = map_change(mapping);
	MemoryContext caller = MemoryContextSwitchTo(mapping->estate->es_query_cxt);

	if (copy->writer == NULL)
		copy->writer = begin_writing(copy->table);
	if (copy->finder == NULL && !is_added)
		copy->finder =
			begin_key_scan(copy->table, key_index_of(copy->table), InvalidOid, SnapshotSelf);
	store_mapped_row(mapping, copy, copy->writer->slot);

	MemoryContextSwitchTo(mapping->projection->pi_exprContext->ecxt_per_tuple_memory);
	if (is_added)
		insert_row(copy->writer);
	else if (!remove_row(copy))
		ereport(ERROR, (errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
						errmsg("a row of \"%s\" is missing from its copy",
							   RelationGetRelationName(mapping->source)),
						errhint("Run the step again. If it fails again, run "
								"timeid_migration_undo_plan() and start over.")));
	MemoryContextSwitchTo(caller);
}

static uint32
hash_image(Datum value, Oid type)
{
	int16 length;
	bool by_value;
	struct varlena *bytes;

	get_typlenbyval(type, &length, &by_value);
	/* Above a shorter value's own bits, a Datum may or may not repeat its sign. */
	if (by_value)
	{
		uint64 bits = (uint64) value << (64 - 8 * length);

		return hash_bytes((unsigned char *) &bits, sizeof(bits));
	}
	if (length != -1)
		return hash_bytes((unsigned char *) DatumGetPointer(value),
						  (int) datumGetSize(value, false, length));
	bytes = PG_DETOAST_DATUM_PACKED(value);
	return hash_bytes((unsigned char *) VARDATA_ANY(bytes), (int) VARSIZE_ANY_EXHDR(bytes));
}

/* Indexes the copy of a table that has no key. It works for types that have no equality. */
Datum
timeid_hash_images(PG_FUNCTION_ARGS)
{
	uint32 hash = 0;

	for (int i = 0; i < PG_NARGS(); i++)
	{
		Oid type = get_fn_expr_argtype(fcinfo->flinfo, i);

		hash = hash_combine(hash, PG_ARGISNULL(i) ? 0 : hash_image(PG_GETARG_DATUM(i), type));
	}
	PG_RETURN_INT32((int32) hash);
}
