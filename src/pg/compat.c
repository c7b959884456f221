#include "postgres.h"

#include "access/tableam.h"
#include "executor/executor.h"
#include "tcop/pquery.h"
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

bool
has_uncommitted_storage(Relation relation)
{
#if PG_VERSION_NUM >= 160000
	return relation->rd_firstRelfilelocatorSubid != InvalidSubTransactionId;
#else
	return relation->rd_firstRelfilenodeSubid != InvalidSubTransactionId;
#endif
}

void
store_row(Relation table, ItemPointer old, HeapTuple row)
{
	EState *estate = CreateExecutorState();
	ResultRelInfo *target = makeNode(ResultRelInfo);
	TupleTableSlot *slot = table_slot_create(table, &estate->es_tupleTable);
#if PG_VERSION_NUM >= 160000
	TU_UpdateIndexes indexes = TU_All;
#else
	bool indexes = true;
#endif

	InitResultRelInfo(target, table, 0, NULL, 0);
	ExecOpenIndices(target, false);
	ExecForceStoreHeapTuple(row, slot, false);
	if (ItemPointerIsValid(old))
		simple_table_tuple_update(table, old, slot, InvalidSnapshot, &indexes);
	else
		simple_table_tuple_insert(table, slot);

#if PG_VERSION_NUM >= 160000
	if (indexes != TU_None)
		ExecInsertIndexTuples(target, slot, estate, false, false, NULL, NIL,
							  indexes == TU_Summarizing);
#elif PG_VERSION_NUM >= 140000
	if (indexes)
		ExecInsertIndexTuples(target, slot, estate, false, false, NULL, NIL);
#else
	estate->es_result_relation_info = target;
	if (indexes)
		ExecInsertIndexTuples(slot, estate, false, NULL, NIL);
#endif

	ExecCloseIndices(target);
	ExecResetTupleTable(estate->es_tupleTable, false);
	FreeExecutorState(estate);
}
