/*
 * Gives tables the files of their copies, much as CLUSTER ends. An ordinary owner can call all of
 * this, so it checks for itself whose the tables are, and that the files will be read rightly.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/toast_internals.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/heap.h"
#include "catalog/index.h"
#include "catalog/indexing.h"
#include "catalog/pg_namespace.h"
#include "commands/tablecmds.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "storage/predicate.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "pg/rewrite/capture.h"
#include "pg/rewrite/form.h"
#include "pg/rewrite/storage.h"
#include "pg/support/compat.h"
#include "pg/support/relations.h"

PG_FUNCTION_INFO_V1(timeid_mark_transient);
PG_FUNCTION_INFO_V1(timeid_replace_storage);

void
give_empty_storage(Relation table)
{
	TransferPredicateLocksToHeapRelation(table);
	set_new_file(table);
	if (OidIsValid(table->rd_rel->reltoastrelid))
	{
		Relation toast = table_open(table->rd_rel->reltoastrelid, AccessExclusiveLock);

		set_new_file(toast);
		table_close(toast, NoLock);
	}
	rebuild_indexes(RelationGetRelid(table), REINDEX_REL_PROCESS_TOAST);
}

static HeapTuple
copy_of_class_row(Oid relid)
{
	HeapTuple row = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));

	if (!HeapTupleIsValid(row))
		elog(ERROR, "cache lookup failed for relation %u", relid);
	return row;
}

static void
update_class_row(HeapTuple row)
{
	Relation catalog = table_open(RelationRelationId, RowExclusiveLock);

	CatalogTupleUpdate(catalog, &row->t_self, row);
	table_close(catalog, RowExclusiveLock);
}

static void
set_relrewrite(Oid relid, Oid source)
{
	HeapTuple row;

	LockRelationOid(relid, AccessExclusiveLock);
	row = copy_of_class_row(relid);
	((Form_pg_class) GETSTRUCT(row))->relrewrite = source;
	update_class_row(row);
	CommandCounterIncrement();
}

/* Logical decoding skips a table with relrewrite. It also shows that the source's owner made it. */
Datum
timeid_mark_transient(PG_FUNCTION_ARGS)
{
	Relation source = open_own_table(PG_GETARG_OID(1), AccessShareLock);
	Relation table = open_own_relation(PG_GETARG_OID(0), AccessExclusiveLock);

	if (table->rd_createSubid == InvalidSubTransactionId ||
		(table->rd_rel->relkind != RELKIND_RELATION && table->rd_rel->relkind != RELKIND_VIEW))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("\"%s\" is not a new table", RelationGetRelationName(table))));
	set_relrewrite(RelationGetRelid(table), RelationGetRelid(source));
	if (OidIsValid(table->rd_rel->reltoastrelid))
		set_relrewrite(table->rd_rel->reltoastrelid, RelationGetRelid(source));
	table_close(source, NoLock);
	table_close(table, NoLock);
	PG_RETURN_VOID();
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

/* For two tables, or two indexes. */
static void
exchange_files(Relation own, Relation copy)
{
	HeapTuple own_row = copy_of_class_row(RelationGetRelid(own));
	HeapTuple copy_row = copy_of_class_row(RelationGetRelid(copy));

	take_file(own_row, copy);
	take_file(copy_row, own);
	update_class_row(own_row);
	update_class_row(copy_row);
	/* Under wal_level = minimal, only a file that is new in this transaction may go without WAL. */
	note_exchanged_files(own, copy);

	RemoveStatistics(RelationGetRelid(own), 0);
	CopyStatistics(RelationGetRelid(copy), RelationGetRelid(own));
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
name_toast_table(Oid toast, Oid owner)
{
	if (!OidIsValid(toast))
		return;
	RenameRelationInternal(toast_get_valid_index(toast, AccessExclusiveLock),
						   psprintf("pg_toast_%u_index", owner), true, true);
	RenameRelationInternal(toast, psprintf("pg_toast_%u", owner), true, false);
	CommandCounterIncrement();
	set_relrewrite(toast, InvalidOid);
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
			index_close(index, NoLock);
			return foreach_delete_current(candidates, cell);
		}
	}
	report_misfit(index);
}

/* The copy is dropped, with the table's empty files. */
static void
take_storage(Oid table_id, Oid copy_id)
{
	Relation table = open_own_table(table_id, AccessExclusiveLock);
	Relation copy = open_own_table(copy_id, AccessExclusiveLock);
	Oid empty_toast = table->rd_rel->reltoastrelid;
	Oid full_toast = copy->rd_rel->reltoastrelid;
	List *candidates = RelationGetIndexList(copy);
	ListCell *cell;

	CheckTableNotInUse(copy, "swap");
	if (RelationGetNumberOfBlocks(table) > 0)
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("\"%s\" was written during its swap", RelationGetRelationName(table)),
				 errhint("Disable the event trigger that writes it, for this step.")));
	if (table == copy || !OidIsValid(copy->rd_rel->relrewrite) || !has_uncommitted_storage(table) ||
		table->rd_rel->relowner != copy->rd_rel->relowner || !has_same_row_form(table, copy))
		report_misfit(table);

	foreach (cell, RelationGetIndexList(table))
		candidates = exchange_index(lfirst_oid(cell), candidates);
	exchange_files(table, copy);
	attach_toast_table(full_toast, table_id);
	attach_toast_table(empty_toast, copy_id);
	table_close(copy, NoLock);
	table_close(table, NoLock);
	/*
	 * This makes every session parse its cached statements again. One in a trigger function that
	 * only uses NEW does not depend on the table, and would go on expecting the old types.
	 */
	CacheInvalidateCatalog(NamespaceRelationId);
	CommandCounterIncrement();

	performDeletion(&(ObjectAddress){RelationRelationId, copy_id, 0}, DROP_RESTRICT,
					PERFORM_DELETION_INTERNAL);
	CommandCounterIncrement();
	name_toast_table(full_toast, table_id);
}

static List *
tables_named(ArrayType *names)
{
	ArrayIterator iterator = array_create_iterator(names, 0, NULL);
	List *oids = NIL;
	Datum name;
	bool is_null;

	while (array_iterate(iterator, &name, &is_null))
		oids =
			lappend_oid(oids, is_null ? InvalidOid
									  : DatumGetObjectId(DirectFunctionCall1(text_regclass, name)));
	return oids;
}

/*
 * Runs a script on emptied tables, so that it has no rows to read or rewrite, and then gives each
 * target the rows of its copy. In one call, so that no error can leave the tables empty.
 */
Datum
timeid_replace_storage(PG_FUNCTION_ARGS)
{
	List *sources = tables_named(PG_GETARG_ARRAYTYPE_P(0));
	List *copies = tables_named(PG_GETARG_ARRAYTYPE_P(2));
	char *script = text_to_cstring(PG_GETARG_TEXT_PP(3));
	Datum argument = PG_GETARG_DATUM(4);
	Oid argument_type = get_fn_expr_argtype(fcinfo->flinfo, 4);
	List *targets;
	ListCell *table;
	ListCell *copy;

	PreventCommandIfReadOnly("a rewrite");
	require_no_pending_changes();
	foreach (table, sources)
	{
		Relation source = open_own_table(lfirst_oid(table), AccessExclusiveLock);

		CheckTableNotInUse(source, "swap");
		give_empty_storage(source);
		table_close(source, NoLock);
	}

	SPI_connect();
	if (SPI_execute_with_args(script, 1, &argument_type, &argument, NULL, false, 0) < 0)
		elog(ERROR, "could not run the script");
	SPI_finish();
	CommandCounterIncrement();

	/* Only now, since the script may have made them. */
	targets = tables_named(PG_GETARG_ARRAYTYPE_P(1));
	if (list_length(targets) != list_length(copies))
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("each table needs one copy")));
	forboth (table, targets, copy, copies)
		take_storage(lfirst_oid(table), lfirst_oid(copy));
	PG_RETURN_VOID();
}
