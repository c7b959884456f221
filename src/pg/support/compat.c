#include "postgres.h"

#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/index.h"
#include "catalog/pg_proc.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "postmaster/autovacuum.h"
#include "replication/walsender.h"
#include "storage/proc.h"
#include "utils/acl.h"
#include "utils/guc_tables.h"
#include "utils/rel.h"
#include "utils/timestamp.h"
#if PG_VERSION_NUM >= 190000
#include "nodes/miscnodes.h"
#endif

#include "pg/support/compat.h"

SettingRecord *
find_setting(const char *name)
{
#if PG_VERSION_NUM >= 160000
	return find_option(name, false, false, ERROR);
#else
	SettingRecord **records = get_guc_variables();

	for (int i = 0; i < GetNumConfigOptions(); i++)
	{
		if (pg_strcasecmp(records[i]->name, name) == 0)
			return records[i];
	}
	elog(ERROR, "setting \"%s\" is not defined", name);
#endif
}

bool
was_set_by_grantee(const SettingRecord *record)
{
#if PG_VERSION_NUM >= 150000
	return pg_parameter_aclcheck(record->name, record->srole, ACL_SET) == ACLCHECK_OK;
#else
	return false;
#endif
}

bool
may_execute(Oid role, Oid function)
{
#if PG_VERSION_NUM >= 160000
	return object_aclcheck(ProcedureRelationId, function, role, ACL_EXECUTE) == ACLCHECK_OK;
#else
	return pg_proc_aclcheck(function, role, ACL_EXECUTE) == ACLCHECK_OK;
#endif
}

int
max_backends(void)
{
#if PG_VERSION_NUM >= 150000
	return MaxBackends;
#else
	return MaxConnections + autovacuum_max_workers + 1 + max_worker_processes + max_wal_senders;
#endif
}

uint32
local_transaction_id(void)
{
#if PG_VERSION_NUM >= 170000
	return MyProc->vxid.lxid;
#else
	return MyProc->lxid;
#endif
}

void
init_named_lock(LWLock *lock, const char *name)
{
#if PG_VERSION_NUM >= 190000
	LWLockInitialize(lock, LWLockNewTrancheId(name));
#else
	LWLockInitialize(lock, LWLockNewTrancheId());
#endif
}

void
register_lock_name(const LWLock *lock, const char *name)
{
#if PG_VERSION_NUM < 190000
	LWLockRegisterTranche(lock->tranche, name);
#endif
}

bool
has_uncommitted_storage(Relation relation)
{
	if (relation->rd_createSubid != InvalidSubTransactionId)
		return true;
#if PG_VERSION_NUM >= 160000
	return relation->rd_firstRelfilelocatorSubid != InvalidSubTransactionId;
#else
	return relation->rd_firstRelfilenodeSubid != InvalidSubTransactionId;
#endif
}

#if PG_VERSION_NUM >= 190000

TimestampTz
timestamp_as_timestamptz(Timestamp timestamp)
{
	ErrorSaveContext ignored = {.type = T_ErrorSaveContext};

	return timestamp2timestamptz_safe(timestamp, (Node *) &ignored);
}

TimestampTz
date_as_timestamptz(DateADT date)
{
	ErrorSaveContext ignored = {.type = T_ErrorSaveContext};

	return date2timestamptz_safe(date, (Node *) &ignored);
}

#else

static TimestampTz
infinite_on_overflow(TimestampTz time, int overflow)
{
	if (overflow == 0)
		return time;
	return overflow > 0 ? DT_NOEND : DT_NOBEGIN;
}

TimestampTz
timestamp_as_timestamptz(Timestamp timestamp)
{
	int overflow = 0;
	TimestampTz time = timestamp2timestamptz_opt_overflow(timestamp, &overflow);

	return infinite_on_overflow(time, overflow);
}

TimestampTz
date_as_timestamptz(DateADT date)
{
	int overflow = 0;
	TimestampTz time = date2timestamptz_opt_overflow(date, &overflow);

	return infinite_on_overflow(time, overflow);
}

#endif

static void
insert_into_indexes(ResultRelInfo *target, EState *estate, TupleTableSlot *row,
					bool only_summarizing)
{
#if PG_VERSION_NUM >= 190000
	ExecInsertIndexTuples(target, estate, only_summarizing ? EIIT_ONLY_SUMMARIZING : 0, row, NIL,
						  NULL);
#elif PG_VERSION_NUM >= 160000
	ExecInsertIndexTuples(target, row, estate, false, false, NULL, NIL, only_summarizing);
#elif PG_VERSION_NUM >= 140000
	ExecInsertIndexTuples(target, row, estate, false, false, NULL, NIL);
#else
	estate->es_result_relation_info = target;
	ExecInsertIndexTuples(row, estate, false, NULL, NIL);
#endif
}

void
insert_index_entries(ResultRelInfo *target, EState *estate, TupleTableSlot *row)
{
	insert_into_indexes(target, estate, row, false);
}

bool
update_row(ResultRelInfo *target, EState *estate, ItemPointer old, TupleTableSlot *row)
{
	Relation table = target->ri_RelationDesc;
	CommandId command = GetCurrentCommandId(true);
	TM_FailureData failure;
	LockTupleMode mode;
	TM_Result result;
#if PG_VERSION_NUM >= 160000
	TU_UpdateIndexes indexes;
#else
	bool indexes;
#endif

#if PG_VERSION_NUM >= 190000
	result = table_tuple_update(table, old, row, command, 0, InvalidSnapshot, InvalidSnapshot, true,
								&failure, &mode, &indexes);
#else
	result = table_tuple_update(table, old, row, command, InvalidSnapshot, InvalidSnapshot, true,
								&failure, &mode, &indexes);
#endif
	if (result != TM_Ok)
		return false;

#if PG_VERSION_NUM >= 160000
	if (indexes != TU_None)
		insert_into_indexes(target, estate, row, indexes == TU_Summarizing);
#else
	if (indexes)
		insert_into_indexes(target, estate, row, false);
#endif
	return true;
}

bool
delete_row_without_waiting(Relation table, ItemPointer row)
{
	CommandId command = GetCurrentCommandId(true);
	TM_FailureData failure;

#if PG_VERSION_NUM >= 190000
	return table_tuple_delete(table, row, command, 0, InvalidSnapshot, InvalidSnapshot, false,
							  &failure) == TM_Ok;
#else
	return table_tuple_delete(table, row, command, InvalidSnapshot, InvalidSnapshot, false,
							  &failure, false) == TM_Ok;
#endif
}

IndexScanDesc
begin_index_scan(Relation table, Relation index, Snapshot snapshot, int key_count)
{
#if PG_VERSION_NUM >= 190000
	return index_beginscan(table, index, snapshot, NULL, key_count, 0, 0);
#elif PG_VERSION_NUM >= 180000
	return index_beginscan(table, index, snapshot, NULL, key_count, 0);
#else
	return index_beginscan(table, index, snapshot, key_count, 0);
#endif
}

bool
is_never_null(TupleDesc columns, int place)
{
#if PG_VERSION_NUM >= 180000
	return TupleDescCompactAttr(columns, place)->attnullability == ATTNULLABLE_VALID &&
		   TupleDescAttr(columns, place)->attgenerated != ATTRIBUTE_GENERATED_VIRTUAL;
#else
	return TupleDescAttr(columns, place)->attnotnull;
#endif
}

bool
nulls_are_distinct(Relation index)
{
#if PG_VERSION_NUM >= 150000
	return !index->rd_index->indnullsnotdistinct;
#else
	return true;
#endif
}

void
set_new_file(Relation relation)
{
#if PG_VERSION_NUM >= 160000
	RelationSetNewRelfilenumber(relation, relation->rd_rel->relpersistence);
#else
	RelationSetNewRelfilenode(relation, relation->rd_rel->relpersistence);
#endif
}

void
rebuild_indexes(Oid table, int flags)
{
#if PG_VERSION_NUM >= 170000
	reindex_relation(NULL, table, flags, &(ReindexParams){0});
#elif PG_VERSION_NUM >= 140000
	reindex_relation(table, flags, &(ReindexParams){0});
#else
	reindex_relation(table, flags, 0);
#endif
}

void
note_exchanged_files(Relation table, Relation copy)
{
	table->rd_createSubid = copy->rd_createSubid;
#if PG_VERSION_NUM >= 160000
	table->rd_newRelfilelocatorSubid = copy->rd_newRelfilelocatorSubid;
	table->rd_firstRelfilelocatorSubid = copy->rd_firstRelfilelocatorSubid;
	RelationAssumeNewRelfilelocator(copy);
#else
	table->rd_newRelfilenodeSubid = copy->rd_newRelfilenodeSubid;
	table->rd_firstRelfilenodeSubid = copy->rd_firstRelfilenodeSubid;
	RelationAssumeNewRelfilenode(copy);
#endif
}

void
copy_size_statistics(Form_pg_class to, const FormData_pg_class *from)
{
	to->relpages = from->relpages;
	to->reltuples = from->reltuples;
	to->relallvisible = from->relallvisible;
#if PG_VERSION_NUM >= 180000
	to->relallfrozen = from->relallfrozen;
#endif
}

Node *
grouped_expression(const RangeTblEntry *entry, AttrNumber column)
{
#if PG_VERSION_NUM >= 180000
	if (entry->rtekind == RTE_GROUP)
		return list_nth(entry->groupexprs, column - 1);
#endif
	return NULL;
}
