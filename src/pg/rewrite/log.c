#include "postgres.h"

#include "access/genam.h"
#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"

#include "pg/rewrite/log.h"
#include "pg/rewrite/row_image.h"
#include "pg/support/relations.h"

PG_FUNCTION_INFO_V1(timeid_guard_private_table);

Relation
open_free_log(Oid schema)
{
	for (int i = 0; i < LOG_COUNT; i++)
	{
		Oid log = private_relation(schema, log_name(i));

		if (ConditionalLockRelationOid(log, RowExclusiveLock))
			return relation_open(log, NoLock);
	}
	return relation_open(private_relation(schema, log_name(0)), RowExclusiveLock);
}

/* Without an image, it says that a change is lost. */
static void
add_entry(Relation log, Oid source, Sign sign, bytea *image)
{
	Datum values[] = {ObjectIdGetDatum(source), Int16GetDatum(sign), PointerGetDatum(image)};
	bool nulls[] = {false, false, image == NULL};

	simple_heap_insert(log, heap_form_tuple(RelationGetDescr(log), values, nulls));
}

void
log_change(Relation log, Oid source, Sign sign, TupleTableSlot *row)
{
	add_entry(log, source, sign, image_of_row(row));
}

void
log_doubt(Relation log)
{
	add_entry(log, InvalidOid, ROW_ADDED, NULL);
}

/* Fires only for SQL, which row security lets no ordinary role run here. */
Datum
timeid_guard_private_table(PG_FUNCTION_ARGS)
{
	Relation table = after_row_trigger(fcinfo)->tg_relation;
	Relation log;

	if (!superuser())
		ereport(ERROR, (errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
						errmsg("\"%s\" belongs to a timeid plan", RelationGetRelationName(table))));
	log = open_free_log(RelationGetNamespace(table));
	log_doubt(log);
	relation_close(log, NoLock);
	return PointerGetDatum(NULL);
}

void
clear_log(Oid log_id, Oid source, Snapshot snapshot)
{
	Relation log = relation_open(log_id, RowExclusiveLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple change;

	ScanKeyInit(&key, 1, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(source));
	scan = systable_beginscan(log, InvalidOid, false, snapshot, OidIsValid(source) ? 1 : 0, &key);
	while (HeapTupleIsValid(change = systable_getnext(scan)))
		simple_heap_delete(log, &change->t_self);
	systable_endscan(scan);
	relation_close(log, NoLock);
}

bool
has_logged_changes(const RewritePlan *plan, Snapshot snapshot)
{
	for (int i = 0; i < LOG_COUNT; i++)
	{
		if (has_rows(plan->logs[i], snapshot))
			return true;
	}
	return false;
}

int64
size_of_log(Oid relid)
{
	Relation log = relation_open(relid, AccessShareLock);
	int64 size = (int64) RelationGetNumberOfBlocks(log) * BLCKSZ;

	if (OidIsValid(log->rd_rel->reltoastrelid))
		size += size_of_log(log->rd_rel->reltoastrelid);
	relation_close(log, AccessShareLock);
	return size;
}
