#include "postgres.h"

#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_proc.h"
#include "commands/defrem.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/pathnode.h"
#include "optimizer/plancat.h"
#include "postmaster/autovacuum.h"
#include "replication/walsender.h"
#include "storage/proc.h"
#include "tcop/utility.h"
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

static TableHook table_hook = NULL;

#if PG_VERSION_NUM >= 190000

static build_simple_rel_hook_type next_hook = NULL;

static void
call_table_hook(PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *entry)
{
	if (next_hook != NULL)
		next_hook(root, rel, entry);
	if (entry->rtekind == RTE_RELATION)
		table_hook(root, rel);
}

void
install_table_hook(TableHook hook)
{
	table_hook = hook;
	next_hook = build_simple_rel_hook;
	build_simple_rel_hook = call_table_hook;
}

#else

static get_relation_info_hook_type next_hook = NULL;

static void
call_table_hook(PlannerInfo *root, Oid table, bool is_parent, RelOptInfo *rel)
{
	if (next_hook != NULL)
		next_hook(root, table, is_parent, rel);
	table_hook(root, rel);
}

void
install_table_hook(TableHook hook)
{
	table_hook = hook;
	next_hook = get_relation_info_hook;
	get_relation_info_hook = call_table_hook;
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

void
run_utility(Node *statement, const char *sql)
{
	PlannedStmt *wrapper = makeNode(PlannedStmt);

	wrapper->commandType = CMD_UTILITY;
	wrapper->utilityStmt = statement;
#if PG_VERSION_NUM >= 140000
	ProcessUtility(wrapper, sql, false, PROCESS_UTILITY_QUERY, NULL, NULL, None_Receiver, NULL);
#else
	ProcessUtility(wrapper, sql, PROCESS_UTILITY_QUERY, NULL, NULL, None_Receiver, NULL);
#endif
}

Oid
define_unbuilt_index(Oid table, IndexStmt *statement)
{
#if PG_VERSION_NUM >= 190000
	ObjectAddress index = DefineIndex(NULL, table, statement, InvalidOid, InvalidOid, InvalidOid,
									  -1, false, true, true, true, true);
#elif PG_VERSION_NUM >= 160000
	ObjectAddress index = DefineIndex(table, statement, InvalidOid, InvalidOid, InvalidOid, -1,
									  false, true, true, true, true);
#else
	ObjectAddress index = DefineIndex(table, statement, InvalidOid, InvalidOid, InvalidOid, false,
									  true, true, true, true);
#endif
	return index.objectId;
}
