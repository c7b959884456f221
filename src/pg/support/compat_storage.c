#include "postgres.h"

#include "access/nbtxlog.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "access/xloginsert.h"
#if PG_VERSION_NUM >= 190000
#include "commands/repack.h"
#else
#include "commands/cluster.h"
#endif
#include "commands/vacuum.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/procarray.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "pg/support/compat_storage.h"

List *
insert_index_entries(ResultRelInfo *target, EState *estate, TupleTableSlot *row,
					 StaleIndexes indexes, bool defers_checks)
{
	if (indexes == NO_INDEXES)
		return NIL;
#if PG_VERSION_NUM >= 190000
	return ExecInsertIndexTuples(target, estate,
								 (indexes == SUMMARIZING_INDEXES ? EIIT_ONLY_SUMMARIZING : 0) |
									 (defers_checks ? EIIT_NO_DUPE_ERROR : 0),
								 row, NIL, NULL);
#elif PG_VERSION_NUM >= 160000
	return ExecInsertIndexTuples(target, row, estate, false, defers_checks, NULL, NIL,
								 indexes == SUMMARIZING_INDEXES);
#elif PG_VERSION_NUM >= 140000
	return ExecInsertIndexTuples(target, row, estate, false, defers_checks, NULL, NIL);
#else
	estate->es_result_relation_info = target;
	return ExecInsertIndexTuples(row, estate, defers_checks, NULL, NIL);
#endif
}

void
check_index_entry(Relation index, IndexInfo *info, EState *estate, Relation table,
				  TupleTableSlot *row)
{
	Datum key[INDEX_MAX_KEYS];
	bool is_null[INDEX_MAX_KEYS];

	GetPerTupleExprContext(estate)->ecxt_scantuple = row;
	FormIndexDatum(info, row, estate, key, is_null);
#if PG_VERSION_NUM >= 140000
	index_insert(index, key, is_null, &row->tts_tid, table, UNIQUE_CHECK_EXISTING, false, info);
#else
	index_insert(index, key, is_null, &row->tts_tid, table, UNIQUE_CHECK_EXISTING, info);
#endif
}

bool
update_row(Relation table, ItemPointer old, TupleTableSlot *row, bool waits, StaleIndexes *indexes)
{
	CommandId command = GetCurrentCommandId(true);
	TM_FailureData failure;
	LockTupleMode mode;
	TM_Result result;
#if PG_VERSION_NUM >= 160000
	TU_UpdateIndexes stale = TU_None;
#else
	bool stale = false;
#endif

#if PG_VERSION_NUM >= 190000
	result = table_tuple_update(table, old, row, command, 0, InvalidSnapshot, InvalidSnapshot,
								waits, &failure, &mode, &stale);
#else
	result = table_tuple_update(table, old, row, command, InvalidSnapshot, InvalidSnapshot, waits,
								&failure, &mode, &stale);
#endif

	*indexes = stale ? ALL_INDEXES : NO_INDEXES;
#if PG_VERSION_NUM >= 160000
	if (stale == TU_Summarizing)
		*indexes = SUMMARIZING_INDEXES;
#endif
	return result == TM_Ok;
}

bool
delete_row_without_waiting(Relation table, ItemPointer row, bool changes_partition)
{
	CommandId command = GetCurrentCommandId(true);
	TM_FailureData failure;

#if PG_VERSION_NUM >= 190000
	return table_tuple_delete(table, row, command,
							  changes_partition ? TABLE_DELETE_CHANGING_PARTITION : 0,
							  InvalidSnapshot, InvalidSnapshot, false, &failure) == TM_Ok;
#else
	return table_tuple_delete(table, row, command, InvalidSnapshot, InvalidSnapshot, false,
							  &failure, changes_partition) == TM_Ok;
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
rebuild_indexes(Oid table, int flags, int options)
{
#if PG_VERSION_NUM >= 170000
	reindex_relation(NULL, table, flags, &(ReindexParams){.options = options});
#elif PG_VERSION_NUM >= 140000
	reindex_relation(table, flags, &(ReindexParams){.options = options});
#else
	reindex_relation(table, flags, options);
#endif
}

void
note_exchanged_files(Relation empty, Relation full)
{
	empty->rd_createSubid = full->rd_createSubid;
#if PG_VERSION_NUM >= 160000
	empty->rd_newRelfilelocatorSubid = full->rd_newRelfilelocatorSubid;
	empty->rd_firstRelfilelocatorSubid = full->rd_firstRelfilelocatorSubid;
	RelationAssumeNewRelfilelocator(full);
#else
	empty->rd_newRelfilenodeSubid = full->rd_newRelfilenodeSubid;
	empty->rd_firstRelfilenodeSubid = full->rd_firstRelfilenodeSubid;
	RelationAssumeNewRelfilenode(full);
#endif
}

Oid
make_transient_table(Relation table)
{
	Form_pg_class class = table->rd_rel;

#if PG_VERSION_NUM >= 150000
	return make_new_heap(RelationGetRelid(table), class->reltablespace, class->relam,
						 class->relpersistence, AccessExclusiveLock);
#else
	return make_new_heap(RelationGetRelid(table), class->reltablespace, class->relpersistence,
						 AccessExclusiveLock);
#endif
}

TransactionId
removal_horizon(Relation table)
{
#if PG_VERSION_NUM >= 140000
	return GetOldestNonRemovableTransactionId(table);
#else
	return GetOldestXmin(table, PROCARRAY_FLAGS_VACUUM);
#endif
}

void
rebuild_indexes_for_all_snapshots(Relation table)
{
	SubTransactionId created = table->rd_createSubid;

	/* So that its file still counts as new. */
#if PG_VERSION_NUM >= 160000
	RelationAssumeNewRelfilelocator(table);
#else
	RelationAssumeNewRelfilenode(table);
#endif
	table->rd_createSubid = InvalidSubTransactionId;
	PG_TRY();
	{
		rebuild_indexes(RelationGetRelid(table), 0, 0);
	}
	PG_CATCH();
	{
		table->rd_createSubid = created;
		PG_RE_THROW();
	}
	PG_END_TRY();
	table->rd_createSubid = created;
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

void
finish_tuple_desc(TupleDesc columns)
{
#if PG_VERSION_NUM >= 180000
	for (int i = 0; i < columns->natts; i++)
	{
		populate_compact_attribute(columns, i);
		if (TupleDescAttr(columns, i)->attnotnull)
			TupleDescCompactAttr(columns, i)->attnullability = ATTNULLABLE_VALID;
	}
#endif
#if PG_VERSION_NUM >= 190000
	TupleDescFinalize(columns);
#endif
}

Oid
create_index(Relation table, const char *name, IndexDefinition *definition)
{
#if PG_VERSION_NUM >= 170000
	return index_create(table, name, InvalidOid, InvalidOid, InvalidOid, InvalidOid,
						definition->info, definition->column_names, definition->info->ii_Am,
						definition->tablespace, definition->collations, definition->classes,
						definition->class_options, definition->orders, NULL, definition->options, 0,
						0, false, true, NULL);
#else
	definition->info->ii_OpclassOptions = definition->class_options;
	return index_create(table, name, InvalidOid, InvalidOid, InvalidOid, InvalidOid,
						definition->info, definition->column_names, definition->info->ii_Am,
						definition->tablespace, definition->collations, definition->classes,
						definition->orders, definition->options, 0, 0, false, true, NULL);
#endif
}

/* This record names a database and a transaction, and touches no page. */
void
cancel_standby_snapshots(FullTransactionId xid)
{
	xl_btree_reuse_page record;

	if (!XLogStandbyInfoActive())
		return;
	memset(&record, 0, sizeof(record));
#if PG_VERSION_NUM >= 160000
	record.locator.dbOid = MyDatabaseId;
	record.snapshotConflictHorizon = xid;
#elif PG_VERSION_NUM >= 140000
	record.node.dbNode = MyDatabaseId;
	record.latestRemovedFullXid = xid;
#else
	record.node.dbNode = MyDatabaseId;
	record.latestRemovedXid = XidFromFullTransactionId(xid);
#endif
	XLogBeginInsert();
	XLogRegisterData((char *) &record, SizeOfBtreeReusePage);
	XLogInsert(RM_BTREE_ID, XLOG_BTREE_REUSE_PAGE);
}

void
count_costs(bool is_on)
{
#if PG_VERSION_NUM >= 160000
	VacuumFailsafeActive = false;
	VacuumUpdateCosts();
#endif
	VacuumCostActive = is_on && VacuumCostDelay > 0;
	VacuumCostBalance = 0;
}

void
pause_like_vacuum(void)
{
#if PG_VERSION_NUM >= 180000
	vacuum_delay_point(false);
#else
	vacuum_delay_point();
#endif
}

void
report_row_counts(Relation table, int64 live, int64 dead)
{
#if PG_VERSION_NUM >= 180000
	pgstat_report_analyze(table, live, dead, false, GetCurrentTimestamp());
#else
	pgstat_report_analyze(table, live, dead, false);
#endif
}
