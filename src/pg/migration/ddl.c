/* DDL for a migration that SQL cannot express: without the scan that the migration has made. */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/catalog.h"
#include "catalog/indexing.h"
#include "catalog/namespace.h"
#include "catalog/pg_am.h"
#include "catalog/pg_index.h"
#include "commands/tablecmds.h"
#include "miscadmin.h"
#include "parser/parse_utilcmd.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "pg/migration/migration.h"
#include "pg/support/compat.h"
#include "pg/support/errors.h"
#include "pg/support/search_path.h"

PG_FUNCTION_INFO_V1(timeid_add_proven_foreign_key);
PG_FUNCTION_INFO_V1(timeid_mark_proven_unique);
PG_FUNCTION_INFO_V1(timeid_rehearse_index);

static List *unbuilt_indexes = NIL;

Relation
open_own_relation(Oid relid, char relkind, LOCKMODE mode)
{
	Relation relation;

	RangeVarCallbackOwnsRelation(&(RangeVar){.relname = "of the migration"}, relid, InvalidOid,
								 NULL);
	relation = relation_open(relid, mode);
	if (relation->rd_rel->relkind != relkind || IsSystemRelation(relation) ||
		RELATION_IS_OTHER_TEMP(relation))
		ereport(ERROR, (errcode(ERRCODE_WRONG_OBJECT_TYPE),
						errmsg("cannot migrate \"%s\"", RelationGetRelationName(relation))));
	return relation;
}

static raises void
report_wrong_statement(void)
{
	ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("not a statement of the kind that this function runs")));
}

static Node *
parse_statement(const char *sql, NodeTag kind)
{
	List *parsed = pg_parse_query(sql);

	if (list_length(parsed) != 1 || nodeTag(linitial_node(RawStmt, parsed)->stmt) != kind)
		report_wrong_statement();
	return linitial_node(RawStmt, parsed)->stmt;
}

/* Valid from the start, as CREATE TABLE makes one. It holds as far as the one it replaces did. */
Datum
timeid_add_proven_foreign_key(PG_FUNCTION_ARGS)
{
	char *sql = text_to_cstring(PG_GETARG_TEXT_PP(0));
	AlterTableStmt *statement = (AlterTableStmt *) parse_statement(sql, T_AlterTableStmt);
	AlterTableCmd *command = linitial_node(AlterTableCmd, statement->cmds);

	if (command->subtype != AT_AddConstraint ||
		castNode(Constraint, command->def)->contype != CONSTR_FOREIGN)
		report_wrong_statement();
	castNode(Constraint, command->def)->skip_validation = true;
	run_utility((Node *) statement, sql);
	PG_RETURN_VOID();
}

/* For the twin of a deferrable constraint: built unique, it would not wait for the commit. */
Datum
timeid_mark_proven_unique(PG_FUNCTION_ARGS)
{
	Relation index = open_own_relation(PG_GETARG_OID(0), RELKIND_INDEX, AccessExclusiveLock);
	Relation catalog = table_open(IndexRelationId, RowExclusiveLock);
	HeapTuple row = SearchSysCacheCopy1(INDEXRELID, PG_GETARG_DATUM(0));

	PreventCommandIfReadOnly("a migration");
	if (index->rd_rel->relam != BTREE_AM_OID)
		report_wrong_statement();
	((Form_pg_index) GETSTRUCT(row))->indisunique = true;
	CatalogTupleUpdate(catalog, &row->t_self, row);
	CacheInvalidateRelcacheByRelid(index->rd_index->indrelid);
	table_close(catalog, RowExclusiveLock);
	relation_close(index, NoLock);
	PG_RETURN_VOID();
}

static void
refuse_to_keep_unbuilt_indexes(XactEvent event, void *unused)
{
	ListCell *index;

	if (event != XACT_EVENT_PRE_COMMIT && event != XACT_EVENT_PRE_PREPARE)
	{
		unbuilt_indexes = NIL;
		return;
	}
	foreach (index, unbuilt_indexes)
	{
		if (SearchSysCacheExists1(RELOID, ObjectIdGetDatum(lfirst_oid(index))))
			ereport(ERROR, (errcode(ERRCODE_INVALID_TRANSACTION_STATE),
							errmsg("a rehearsal cannot be committed")));
	}
}

/* Enters an index in the catalogs, and does not build it. The caller must roll that back. */
Datum
timeid_rehearse_index(PG_FUNCTION_ARGS)
{
	static bool watching_commits = false;
	char *sql = text_to_cstring(PG_GETARG_TEXT_PP(0));
	IndexStmt *statement = (IndexStmt *) parse_statement(sql, T_IndexStmt);
	Oid table = RangeVarGetRelidExtended(statement->relation, ShareLock, 0,
										 RangeVarCallbackOwnsRelation, NULL);
	int settings = use_default_search_path();
	MemoryContext caller;
	Oid index;

	PreventCommandIfReadOnly("a migration");
	if (!watching_commits)
		RegisterXactCallback(refuse_to_keep_unbuilt_indexes, NULL);
	watching_commits = true;

	statement->concurrent = false;
	statement->relation->inh = false;
	index = define_unbuilt_index(table, transformIndexStmt(table, statement, sql));
	caller = MemoryContextSwitchTo(TopTransactionContext);
	unbuilt_indexes = lappend_oid(unbuilt_indexes, index);
	MemoryContextSwitchTo(caller);

	AtEOXact_GUC(false, settings);
	PG_RETURN_VOID();
}
