#include "postgres.h"

#include "access/htup_details.h"
#include "common/hashfn.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "pg/rewrite/row_image.h"
#include "pg/support/datum.h"

PG_FUNCTION_INFO_V1(timeid_hash_row);

bool
is_same_row(const TupleTableSlot *a, const TupleTableSlot *b)
{
	for (int i = 0; i < a->tts_tupleDescriptor->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(a->tts_tupleDescriptor, i);

		if (column->attisdropped)
			continue;
		if (a->tts_isnull[i] != b->tts_isnull[i])
			return false;
		if (!a->tts_isnull[i] &&
			!datum_image_eq(a->tts_values[i], b->tts_values[i], column->attbyval, column->attlen))
			return false;
	}
	return true;
}

/* MurmurHash3's last step, which lets every bit change every other. */
static inline uint64
mixed(uint64 bits)
{
	bits = (bits ^ (bits >> 33)) * UINT64CONST(0xff51afd7ed558ccd);
	bits = (bits ^ (bits >> 33)) * UINT64CONST(0xc4ceb9fe1a85ec53);
	return bits ^ (bits >> 33);
}

static inline uint64
hash_value(Datum value, Form_pg_attribute column)
{
	TimeidSlice bytes;

	/* Above a shorter value's own bits, a Datum may or may not repeat its sign. */
	if (column->attbyval)
		return (uint64) value << (64 - 8 * column->attlen);
	if (column->attlen == -1)
		bytes = varlena_slice(PG_DETOAST_DATUM_PACKED(value));
	else
		bytes = (TimeidSlice){DatumGetPointer(value), datumGetSize(value, false, column->attlen)};
	return hash_bytes_extended((const unsigned char *) bytes.data, (int) bytes.size, 0);
}

static uint64
hash_values(TupleDesc columns, const Datum *values, const bool *nulls)
{
	uint64 hash = 0;

	for (int i = 0; i < columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);

		if (!nulls[i] && !column->attisdropped)
			hash = mixed(mixed(hash + i + 1) ^ hash_value(values[i], column));
	}
	return hash;
}

uint64
hash_row(const TupleTableSlot *row)
{
	return hash_values(row->tts_tupleDescriptor, row->tts_values, row->tts_isnull);
}

/* Indexes the copy of a table that has no key. It works for types that have no equality. */
Datum
timeid_hash_row(PG_FUNCTION_ARGS)
{
	HeapTupleHeader header = PG_GETARG_HEAPTUPLEHEADER(0);
	HeapTupleData row = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
	TupleDesc columns =
		lookup_rowtype_tupdesc(HeapTupleHeaderGetTypeId(header), HeapTupleHeaderGetTypMod(header));
	Datum *values = palloc(columns->natts * sizeof(Datum));
	bool *nulls = palloc(columns->natts * sizeof(bool));
	uint64 hash;

	heap_deform_tuple(&row, columns, values, nulls);
	hash = hash_values(columns, values, nulls);
	ReleaseTupleDesc(columns);
	PG_RETURN_INT64((int64) hash);
}

bytea *
image_of_row(const TupleTableSlot *row)
{
	TupleDesc columns = row->tts_tupleDescriptor;
	Datum *values = palloc(columns->natts * sizeof(Datum));
	bool *nulls = palloc(columns->natts * sizeof(bool));
	Size size = 0;
	bytea *image;
	char *next;

	for (int i = 0; i < columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);

		nulls[i] = row->tts_isnull[i] || column->attisdropped;
		values[i] = row->tts_values[i];
		if (!nulls[i] && column->attlen == -1)
			values[i] = PointerGetDatum(PG_DETOAST_DATUM(values[i]));
		size += datumEstimateSpace(values[i], nulls[i], column->attbyval, column->attlen);
	}
	if (size > MaxAllocSize / 2)
		return NULL;

	image = new_varlena(size);
	next = VARDATA(image);
	for (int i = 0; i < columns->natts; i++)
		datumSerialize(values[i], nulls[i], TupleDescAttr(columns, i)->attbyval,
					   TupleDescAttr(columns, i)->attlen, &next);
	return image;
}

void
restore_row(bytea *image, TupleTableSlot *row)
{
	char *next = VARDATA_ANY(image);

	ExecClearTuple(row);
	for (int i = 0; i < row->tts_tupleDescriptor->natts; i++)
		row->tts_values[i] = datumRestore(&next, &row->tts_isnull[i]);
	ExecStoreVirtualTuple(row);
}
