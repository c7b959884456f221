#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/catalog.h"
#include "catalog/indexing.h"
#include "catalog/pg_am.h"
#include "commands/tablecmds.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "pg/support/relations.h"
#include "pg/support/sql_call.h"

PG_FUNCTION_INFO_V1(timeid_lock_relation);
PG_FUNCTION_INFO_V1(timeid_lock_out_writers);

void
require_ownership(Oid relid)
{
	char *name = get_rel_name(relid);

	if (name == NULL)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_TABLE),
						errmsg("relation with OID %u does not exist", relid)));
	RangeVarCallbackOwnsRelation(&(RangeVar){.relname = name}, relid, InvalidOid, NULL);
}

Relation
open_own_table(Oid relid, LOCKMODE mode)
{
	Relation table;

	require_ownership(relid);
	table = relation_open(relid, mode);
	if (table->rd_rel->relkind != RELKIND_RELATION || table->rd_rel->relam != HEAP_TABLE_AM_OID ||
		IsSystemRelation(table) || RelationUsesLocalBuffers(table))
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("\"%s\" is not an ordinary table", RelationGetRelationName(table))));
	return table;
}

TriggerData *
after_row_trigger(FunctionCallInfo fcinfo)
{
	TriggerData *call = (TriggerData *) fcinfo->context;

	if (!CALLED_AS_TRIGGER(fcinfo) || !TRIGGER_FIRED_AFTER(call->tg_event) ||
		!TRIGGER_FIRED_FOR_ROW(call->tg_event) || call->tg_trigger->tgdeferrable ||
		call->tg_relation->rd_rel->relam != HEAP_TABLE_AM_OID)
		ereport(ERROR, (errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
						errmsg("this function is for an AFTER ROW trigger on an ordinary table")));
	return call;
}

HeapTuple
copy_of_class_row(Oid relid)
{
	HeapTuple row = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));

	if (!HeapTupleIsValid(row))
		elog(ERROR, "cache lookup failed for relation %u", relid);
	return row;
}

HeapTuple
copy_of_column_row(Oid relid, AttrNumber column)
{
	HeapTuple row = SearchSysCacheCopy2(ATTNUM, ObjectIdGetDatum(relid), Int16GetDatum(column));

	if (!HeapTupleIsValid(row))
		elog(ERROR, "cache lookup failed for attribute %d of relation %u", column, relid);
	return row;
}

Oid
owner_of(Oid relid)
{
	return ((Form_pg_class) GETSTRUCT(copy_of_class_row(relid)))->relowner;
}

char *
qualified_name(Oid relid)
{
	Form_pg_class class = (Form_pg_class) GETSTRUCT(copy_of_class_row(relid));

	return quote_qualified_identifier(get_namespace_name(class->relnamespace),
									  NameStr(class->relname));
}

bool
has_rows(Oid relid, Snapshot snapshot)
{
	Relation table = relation_open(relid, AccessShareLock);
	SysScanDesc scan = systable_beginscan(table, InvalidOid, false, snapshot, 0, NULL);
	bool is_found = HeapTupleIsValid(systable_getnext(scan));

	systable_endscan(scan);
	relation_close(table, NoLock);
	return is_found;
}

void
update_catalog_row(Oid catalog_id, HeapTuple row)
{
	Relation catalog = relation_open(catalog_id, RowExclusiveLock);

	CatalogTupleUpdate(catalog, &row->t_self, row);
	relation_close(catalog, RowExclusiveLock);
}

HeapTuple
with_value(HeapTuple row, Oid relid, int column, Datum value, bool is_null)
{
	Relation table = relation_open(relid, AccessShareLock);

	row = heap_modify_tuple_by_cols(row, RelationGetDescr(table), 1, &column, &value, &is_null);
	relation_close(table, AccessShareLock);
	return row;
}

Relation
lock_with_toast(Oid relid, LOCKMODE mode)
{
	Relation relation = relation_open(relid, mode);

	if (OidIsValid(relation->rd_rel->reltoastrelid))
		LockRelationOid(relation->rd_rel->reltoastrelid, ShareUpdateExclusiveLock);
	return relation;
}

/* LOCK takes no sequence, materialized view or TOAST table, and takes the tables under a view. */
static void
lock_for_caller(Oid relid, LOCKMODE mode)
{
	/* A foreign key already lets its owners lock each other's tables, by DDL. */
	if (!has_privs_of_role(GetUserId(), owner_of(relid)) &&
		DatumGetBool(call_sql("is_tied_to_own_table", ObjectIdGetDatum(relid))))
		LockRelationOid(relid, mode);
	else
	{
		require_ownership(relid);
		relation_close(lock_with_toast(relid, mode), NoLock);
	}
}

Datum
timeid_lock_relation(PG_FUNCTION_ARGS)
{
	lock_for_caller(PG_GETARG_OID(0),
					PG_GETARG_BOOL(1) ? AccessExclusiveLock : ShareUpdateExclusiveLock);
	PG_RETURN_VOID();
}

Datum
timeid_lock_out_writers(PG_FUNCTION_ARGS)
{
	lock_for_caller(PG_GETARG_OID(0), ShareRowExclusiveLock);
	PG_RETURN_VOID();
}
