#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/toast_internals.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/heap.h"
#include "commands/tablecmds.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "storage/predicate.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "pg/rewrite/form.h"
#include "pg/rewrite/storage.h"
#include "pg/support/compat_storage.h"
#include "pg/support/errors.h"
#include "pg/support/relations.h"

void
give_empty_storage(Oid relid)
{
	Relation table = table_open(relid, AccessExclusiveLock);

	TransferPredicateLocksToHeapRelation(table);
	set_new_file(table);
	if (OidIsValid(table->rd_rel->reltoastrelid))
	{
		Relation toast = table_open(table->rd_rel->reltoastrelid, AccessExclusiveLock);

		set_new_file(toast);
		table_close(toast, NoLock);
	}
	rebuild_indexes(relid, REINDEX_REL_PROCESS_TOAST, 0);
	table_close(table, NoLock);
}

static void
take_file(HeapTuple row, Relation from)
{
	Form_pg_class class = (Form_pg_class) GETSTRUCT(row);
	/* Not the relcache's entry, whose frozen xid can be out of date. */
	Form_pg_class given = (Form_pg_class) GETSTRUCT(copy_of_class_row(RelationGetRelid(from)));

	class->relfilenode = given->relfilenode;
	class->reltablespace = given->reltablespace;
	class->reltoastrelid = given->reltoastrelid;
	class->relfrozenxid = given->relfrozenxid;
	class->relminmxid = given->relminmxid;
	copy_size_statistics(class, given);
}

/* For two tables, or two indexes. The files of the first must be new in this transaction. */
static void
exchange_files(Relation empty, Relation full)
{
	HeapTuple empty_row = copy_of_class_row(RelationGetRelid(empty));
	HeapTuple full_row = copy_of_class_row(RelationGetRelid(full));

	take_file(empty_row, full);
	take_file(full_row, empty);
	update_catalog_row(RelationRelationId, empty_row);
	update_catalog_row(RelationRelationId, full_row);
	/* Under wal_level = minimal, only a file that is new in this transaction may go without WAL. */
	note_exchanged_files(empty, full);
}

static void
take_statistics(Oid own, Oid copy)
{
	RemoveStatistics(own, 0);
	CopyStatistics(copy, own);
}

static void
attach_toast_table(Oid toast, Oid owner)
{
	ObjectAddress toast_address = {RelationRelationId, toast, 0};
	ObjectAddress owner_address = {RelationRelationId, owner, 0};

	if (!OidIsValid(toast))
		return;
	LockRelationOid(toast, AccessExclusiveLock);
	deleteDependencyRecordsFor(RelationRelationId, toast, false);
	recordDependencyOn(&toast_address, &owner_address, DEPENDENCY_INTERNAL);
}

static void
rename_relation(Oid relid, const char *name)
{
	HeapTuple row = copy_of_class_row(relid);

	namestrcpy(&((Form_pg_class) GETSTRUCT(row))->relname, name);
	update_catalog_row(RelationRelationId, row);
	CommandCounterIncrement();
}

/* Only pg_upgrade insists on the usual name, but people go by it too. */
static void
name_toast_table(Oid toast, Oid number)
{
	if (!OidIsValid(toast))
		return;
	rename_relation(toast_get_valid_index(toast, AccessExclusiveLock),
					psprintf("pg_toast_%u_index", number));
	rename_relation(toast, psprintf("pg_toast_%u", number));
}

/* It takes over the options of the one that it replaces, and is no longer hidden from decoding. */
static void
adopt_toast_table(Oid toast, Oid replaced)
{
	bool is_null = true;
	Datum options = OidIsValid(replaced) ? SysCacheGetAttr(RELOID, copy_of_class_row(replaced),
														   Anum_pg_class_reloptions, &is_null)
										 : (Datum) 0;
	HeapTuple row = with_value(copy_of_class_row(toast), RelationRelationId,
							   Anum_pg_class_reloptions, options, is_null);

	((Form_pg_class) GETSTRUCT(row))->relrewrite = InvalidOid;
	update_catalog_row(RelationRelationId, row);
	CommandCounterIncrement();
}

/* After exchange_files(). `own_toast` is the one that the user's table had before. */
static void
exchange_toast_tables(Oid table, Oid own_toast, Oid other, Oid other_toast)
{
	attach_toast_table(other_toast, table);
	attach_toast_table(own_toast, other);
	CommandCounterIncrement();
	name_toast_table(own_toast, own_toast);
	name_toast_table(other_toast, table);
	if (OidIsValid(other_toast))
		adopt_toast_table(other_toast, own_toast);
}

static raises void
report_misfit(Relation relation)
{
	ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("the copy does not fit \"%s\"", RelationGetRelationName(relation)),
					errdetail("Nothing was changed."), errhint("Undo, and start over.")));
}

/* Takes the index that fits out of `candidates`. */
static List *
exchange_index(Oid index_id, List *candidates)
{
	Relation index = index_open(index_id, AccessExclusiveLock);
	ListCell *cell;

	foreach (cell, candidates)
	{
		Relation copy = index_open(lfirst_oid(cell), AccessExclusiveLock);
		bool fits = has_same_index_form(index, copy);

		if (fits)
			exchange_files(index, copy);
		index_close(copy, NoLock);
		if (fits)
		{
			take_statistics(index_id, lfirst_oid(cell));
			index_close(index, NoLock);
			return foreach_delete_current(candidates, cell);
		}
	}
	report_misfit(index);
}

/* The dead rows that it must see to are now those of the copy. */
static void
tell_autovacuum(Relation table, Oid copy)
{
	Datum live = DirectFunctionCall1(pg_stat_get_live_tuples, ObjectIdGetDatum(copy));
	Datum dead = DirectFunctionCall1(pg_stat_get_dead_tuples, ObjectIdGetDatum(copy));

	report_row_counts(table, DatumGetInt64(live), DatumGetInt64(dead));
}

void
take_storage(Oid table_id, Oid copy_id)
{
	Relation table = open_own_table(table_id, AccessExclusiveLock);
	Relation copy = open_own_table(copy_id, AccessExclusiveLock);
	Oid empty_toast = table->rd_rel->reltoastrelid;
	Oid full_toast = copy->rd_rel->reltoastrelid;
	List *candidates = RelationGetIndexList(copy);
	ListCell *cell;

	if (RelationGetNumberOfBlocks(table) > 0)
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("\"%s\" was written during its swap", RelationGetRelationName(table)),
				 errhint("Disable the event trigger that writes it, for this step.")));
	if (!has_uncommitted_storage(table) || table->rd_rel->relowner != copy->rd_rel->relowner ||
		!has_same_row_form(table, copy))
		report_misfit(table);

	foreach (cell, RelationGetIndexList(table))
		candidates = exchange_index(lfirst_oid(cell), candidates);
	exchange_files(table, copy);
	take_statistics(table_id, copy_id);
	tell_autovacuum(table, copy_id);
	table_close(copy, NoLock);
	table_close(table, NoLock);
	exchange_toast_tables(table_id, empty_toast, copy_id, full_toast);
}

Oid
set_storage_aside(Oid table_id)
{
	Relation table = table_open(table_id, AccessExclusiveLock);
	Relation aside = table_open(make_transient_table(table), AccessExclusiveLock);
	Oid aside_id = RelationGetRelid(aside);
	Oid full_toast = table->rd_rel->reltoastrelid;
	Oid empty_toast = aside->rd_rel->reltoastrelid;

	TransferPredicateLocksToHeapRelation(table);
	exchange_files(aside, table);
	table_close(aside, NoLock);
	table_close(table, NoLock);
	exchange_toast_tables(table_id, full_toast, aside_id, empty_toast);
	rebuild_indexes(table_id, 0, 0);
	return aside_id;
}
