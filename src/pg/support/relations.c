#include "postgres.h"

#include "access/relation.h"
#include "catalog/catalog.h"
#include "catalog/pg_am.h"
#include "commands/tablecmds.h"
#include "fmgr.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "pg/support/relations.h"

PG_FUNCTION_INFO_V1(timeid_lock_relation);

Relation
open_own_relation(Oid relid, LOCKMODE mode)
{
	char *name = get_rel_name(relid);

	if (name == NULL)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_TABLE),
						errmsg("relation with OID %u does not exist", relid)));
	RangeVarCallbackOwnsRelation(&(RangeVar){.relname = name}, relid, InvalidOid, NULL);
	return relation_open(relid, mode);
}

Relation
open_own_table(Oid relid, LOCKMODE mode)
{
	Relation table = open_own_relation(relid, mode);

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

/* LOCK takes no sequence, materialized view or TOAST table, and takes the tables under a view. */
Datum
timeid_lock_relation(PG_FUNCTION_ARGS)
{
	LOCKMODE mode = PG_GETARG_BOOL(1) ? AccessExclusiveLock : ShareUpdateExclusiveLock;
	Relation relation = open_own_relation(PG_GETARG_OID(0), mode);

	if (OidIsValid(relation->rd_rel->reltoastrelid))
		LockRelationOid(relation->rd_rel->reltoastrelid, ShareUpdateExclusiveLock);
	relation_close(relation, NoLock);
	PG_RETURN_VOID();
}
