#include "postgres.h"

#include "access/tableam.h"
#include "access/xact.h"
#include "commands/defrem.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "postmaster/autovacuum.h"
#include "replication/walsender.h"
#include "storage/proc.h"
#include "tcop/pquery.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/guc_tables.h"
#include "utils/rel.h"

#include "pg/compat.h"

static SettingRecord *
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

SettingRecord *
restrict_setting(const char *name)
{
	SettingRecord *record = find_setting(name);

	record->context = PGC_SUSET;
	return record;
}

const char *
setting_source(const SettingRecord *record)
{
	return record->source == PGC_S_DEFAULT ? NULL : GucSource_Names[record->source];
}

bool
was_set_without_right(const SettingRecord *record)
{
	if (record->source == PGC_S_DEFAULT ||
		(record->scontext != PGC_USERSET && record->scontext != PGC_BACKEND))
		return false;
#if PG_VERSION_NUM >= 150000
	return pg_parameter_aclcheck(record->name, record->srole, ACL_SET) != ACLCHECK_OK;
#else
	return true;
#endif
}

bool
is_running_alter_system(void)
{
	return ActivePortal != NULL && ActivePortal->commandTag == CMDTAG_ALTER_SYSTEM;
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

int
backend_number(void)
{
	return (int) (MyProc - ProcGlobal->allProcs);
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

bool
has_uncommitted_storage(Relation relation)
{
#if PG_VERSION_NUM >= 160000
	return relation->rd_firstRelfilelocatorSubid != InvalidSubTransactionId;
#else
	return relation->rd_firstRelfilenodeSubid != InvalidSubTransactionId;
#endif
}

RowWriter *
begin_writing(Relation table)
{
	RowWriter *writer = palloc(sizeof(RowWriter));

	writer->estate = CreateExecutorState();
	writer->slot = table_slot_create(table, &writer->estate->es_tupleTable);
	writer->target = makeNode(ResultRelInfo);
	InitResultRelInfo(writer->target, table, 0, NULL, 0);
	ExecOpenIndices(writer->target, false);
	return writer;
}

bool
write_row(RowWriter *writer, ItemPointer old)
{
	Relation table = writer->target->ri_RelationDesc;
	TM_FailureData failure;
	LockTupleMode mode;
#if PG_VERSION_NUM >= 160000
	TU_UpdateIndexes indexes = TU_All;
#else
	bool indexes = true;
#endif

	ResetPerTupleExprContext(writer->estate);
	if (!ItemPointerIsValid(old))
		simple_table_tuple_insert(table, writer->slot);
	else if (table_tuple_update(table, old, writer->slot, GetCurrentCommandId(true),
								InvalidSnapshot, InvalidSnapshot, true, &failure, &mode,
								&indexes) != TM_Ok)
		return false;

#if PG_VERSION_NUM >= 160000
	if (indexes != TU_None)
		ExecInsertIndexTuples(writer->target, writer->slot, writer->estate, false, false, NULL, NIL,
							  indexes == TU_Summarizing);
#elif PG_VERSION_NUM >= 140000
	if (indexes)
		ExecInsertIndexTuples(writer->target, writer->slot, writer->estate, false, false, NULL,
							  NIL);
#else
	writer->estate->es_result_relation_info = writer->target;
	if (indexes)
		ExecInsertIndexTuples(writer->slot, writer->estate, false, NULL, NIL);
#endif
	return true;
}

void
end_writing(RowWriter *writer)
{
	ExecCloseIndices(writer->target);
	ExecResetTupleTable(writer->estate->es_tupleTable, false);
	FreeExecutorState(writer->estate);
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
#if PG_VERSION_NUM >= 160000
	ObjectAddress index = DefineIndex(table, statement, InvalidOid, InvalidOid, InvalidOid, -1,
									  false, true, true, true, true);
#else
	ObjectAddress index = DefineIndex(table, statement, InvalidOid, InvalidOid, InvalidOid, false,
									  true, true, true, true);
#endif
	return index.objectId;
}
