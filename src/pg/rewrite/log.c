#include "postgres.h"

#include "access/genam.h"
#include "access/heapam.h"
#include "access/relation.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "utils/rel.h"

#include "pg/rewrite/log.h"

static bool
has_type(TupleDesc columns, int place, Oid type)
{
	return place < columns->natts && TupleDescAttr(columns, place)->atttypid == type;
}

Relation
open_log(Relation source, Oid relid, LOCKMODE mode)
{
	Relation log = try_relation_open(relid, mode);

	if (log == NULL)
		return NULL;
	if (log->rd_rel->relrewrite == RelationGetRelid(source) &&
		log->rd_rel->relam == HEAP_TABLE_AM_OID && !log->rd_rel->relhasindex &&
		has_type(RelationGetDescr(log), LOG_SIGN, INT2OID))
		return log;
	relation_close(log, mode);
	return NULL;
}

bool
log_fits(Relation log, Relation source)
{
	int place = LOG_FIRST_COLUMN;

	for (int i = 0; i < RelationGetNumberOfAttributes(source); i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(source), i);

		if (!column->attisdropped && !has_type(RelationGetDescr(log), place++, column->atttypid))
			return false;
	}
	/* The server trusts a NOT NULL, and a log's rows are not checked. */
	return place == RelationGetNumberOfAttributes(log) && RelationGetDescr(log)->constr == NULL;
}

void
store_change(TupleTableSlot *change, Sign sign, TupleTableSlot *row)
{
	int place = LOG_FIRST_COLUMN;

	ExecClearTuple(change);
	change->tts_values[LOG_SIGN] = Int16GetDatum(sign);
	change->tts_isnull[LOG_SIGN] = false;

	slot_getallattrs(row);
	for (int i = 0; i < row->tts_nvalid; i++)
	{
		if (TupleDescAttr(row->tts_tupleDescriptor, i)->attisdropped)
			continue;
		change->tts_values[place] = row->tts_values[i];
		change->tts_isnull[place++] = row->tts_isnull[i];
	}
	ExecStoreVirtualTuple(change);
}

void
log_lost_changes(Relation log)
{
	TupleTableSlot *change = table_slot_create(log, NULL);

	ExecStoreAllNullTuple(change);
	change->tts_values[LOG_SIGN] = Int16GetDatum(CHANGES_LOST);
	change->tts_isnull[LOG_SIGN] = false;
	if (RelationGetDescr(log)->constr == NULL)
		simple_table_tuple_insert(log, change);
	ExecDropSingleTupleTableSlot(change);
}

void
clear_log(Relation log, Snapshot snapshot)
{
	SysScanDesc scan = systable_beginscan(log, InvalidOid, false, snapshot, 0, NULL);
	HeapTuple change;

	while (HeapTupleIsValid(change = systable_getnext(scan)))
		simple_heap_delete(log, &change->t_self);
	systable_endscan(scan);
}
