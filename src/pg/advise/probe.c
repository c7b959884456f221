/*
 * Reads keys and sequences for timeid_advise(). Not by a query, which could wait for a lock, and
 * whose planning would run the functions in the table's indexes as whoever asks for advice.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xlog.h"
#include "catalog/partition.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "commands/sequence.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"
#include "utils/typcache.h"

#include "bridge/ids/uuidv7.h"
#include "pg/support/datum.h"

PG_FUNCTION_INFO_V1(timeid_has_key_between);
PG_FUNCTION_INFO_V1(timeid_last_value);

#define MAX_PAGES_WITHOUT_INDEX 10000

static Relation
open_without_waiting(Oid relid)
{
	Relation relation;

	if (!ConditionalLockRelationOid(relid, AccessShareLock))
		return NULL;
	relation = try_relation_open(relid, AccessShareLock);
	UnlockRelationOid(relid, AccessShareLock);
	return relation;
}

static bool
may_select(Oid relid, const char *column)
{
	return (pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
			pg_attribute_aclcheck(relid, get_attnum(relid, column), GetUserId(), ACL_SELECT) ==
				ACLCHECK_OK) &&
		   check_enable_rls(relid, InvalidOid, true) != RLS_ENABLED;
}

/* A partition's rows can be read through its root as well. */
static bool
may_select_rows(Relation table, const char *column)
{
	Oid relid = RelationGetRelid(table);
	List *ancestors = table->rd_rel->relispartition ? get_partition_ancestors(relid) : NIL;

	return may_select(relid, column) ||
		   (ancestors != NIL && may_select(llast_oid(ancestors), column));
}

static bool
may_read(Relation table, AttrNumber column, Oid type)
{
	Oid relid = RelationGetRelid(table);

	return table->rd_rel->relkind == RELKIND_RELATION &&
		   table->rd_rel->relam == HEAP_TABLE_AM_OID &&
		   table->rd_rel->relpersistence == RELPERSISTENCE_PERMANENT && column > 0 &&
		   OidIsValid(get_atttype(relid, column)) &&
		   getBaseType(get_atttype(relid, column)) == type &&
		   may_select_rows(table, get_attname(relid, column, false));
}

static Relation
open_index_on(Relation table, AttrNumber column, Oid type)
{
	ListCell *cell;

	foreach (cell, RelationGetIndexList(table))
	{
		Relation index = open_without_waiting(lfirst_oid(cell));

		if (index == NULL)
			continue;
		if (index->rd_index->indisvalid && index->rd_index->indkey.values[0] == column &&
			index->rd_opfamily[0] == lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf &&
			heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, NULL))
			return index;
		relation_close(index, AccessShareLock);
	}
	return NULL;
}

static RegProcedure
comparison(Oid type, StrategyNumber strategy)
{
	Oid family = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;

	return get_opcode(get_opfamily_member(family, type, type, (int16) strategy));
}

static bool
scan_finds_key(Relation table, Relation index, AttrNumber column, Oid type, Datum low, Datum high)
{
	ScanKeyData range[2];
	SysScanDesc scan;
	HeapTuple row;
	bool found = false;

	ScanKeyInit(&range[0], column, BTGreaterEqualStrategyNumber,
				comparison(type, BTGreaterEqualStrategyNumber), low);
	ScanKeyInit(&range[1], column, BTLessEqualStrategyNumber,
				comparison(type, BTLessEqualStrategyNumber), high);
	scan = systable_beginscan(table, index ? RelationGetRelid(index) : InvalidOid, index != NULL,
							  GetActiveSnapshot(), lengthof(range), range);
	while (!found && HeapTupleIsValid(row = systable_getnext(scan)))
	{
		bool is_null;
		Datum key = heap_getattr(row, column, RelationGetDescr(table), &is_null);
		int64_t time;

		found = type != UUIDOID || core_uuidv7_time(DatumGetUUIDP(key)->data, &time);
	}
	systable_endscan(scan);
	return found;
}

/* NULL if it cannot tell at once, or the caller may not know. */
Datum
timeid_has_key_between(PG_FUNCTION_ARGS)
{
	AttrNumber column = PG_GETARG_INT16(1);
	Oid type = get_fn_expr_argtype(fcinfo->flinfo, 2);
	Relation table = type == UUIDOID || type == INT8OID || type == INT4OID
						 ? open_without_waiting(PG_GETARG_OID(0))
						 : NULL;
	Relation index;
	bool found = false;

	if (table == NULL)
		PG_RETURN_NULL();
	fcinfo->isnull = true;
	if (may_read(table, column, type))
	{
		index = open_index_on(table, column, type);
		fcinfo->isnull =
			index == NULL && RelationGetNumberOfBlocks(table) > MAX_PAGES_WITHOUT_INDEX;
		found = !fcinfo->isnull &&
				scan_finds_key(table, index, column, type, PG_GETARG_DATUM(2), PG_GETARG_DATUM(3));
		if (index != NULL)
			relation_close(index, AccessShareLock);
	}
	relation_close(table, AccessShareLock);
	PG_RETURN_BOOL(found);
}

static bool
may_read_sequence(Relation sequence)
{
	char persistence = sequence->rd_rel->relpersistence;

	return sequence->rd_rel->relkind == RELKIND_SEQUENCE &&
		   (persistence == RELPERSISTENCE_PERMANENT ||
			(persistence == RELPERSISTENCE_UNLOGGED && !RecoveryInProgress())) &&
		   pg_class_aclcheck(RelationGetRelid(sequence), GetUserId(), ACL_SELECT | ACL_USAGE) ==
			   ACLCHECK_OK;
}

/* NULL in the same cases. pg_sequence_last_value() would wait, and then keep its lock. */
Datum
timeid_last_value(PG_FUNCTION_ARGS)
{
	Relation sequence = open_without_waiting(PG_GETARG_OID(0));
	int64 value = 0;

	if (sequence == NULL)
		PG_RETURN_NULL();
	fcinfo->isnull = true;
	if (may_read_sequence(sequence))
	{
		SysScanDesc scan =
			systable_beginscan(sequence, InvalidOid, false, GetActiveSnapshot(), 0, NULL);
		HeapTuple row = systable_getnext(scan);

		fcinfo->isnull = !HeapTupleIsValid(row);
		if (!fcinfo->isnull)
			value = ((Form_pg_sequence_data) GETSTRUCT(row))->last_value;
		systable_endscan(scan);
	}
	relation_close(sequence, AccessShareLock);
	PG_RETURN_INT64(value);
}
