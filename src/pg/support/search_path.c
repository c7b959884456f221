#include "postgres.h"

#include "access/genam.h"
#include "access/relation.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "tcop/tcopprot.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/rel.h"

#include "pg/support/search_path.h"

PG_FUNCTION_INFO_V1(timeid_query);

int
use_default_search_path(void)
{
	int level = NewGUCNestLevel();

	set_config_option("search_path", NULL, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
					  false);
	return level;
}

/*
 * Planning any query on a table inlines the SQL functions in its indexes, once for each connection.
 * Those may count on the usual search_path, which our own queries do not run under.
 */
static void
load_index_expressions(Oid relid)
{
	Relation table = relation_open(relid, NoLock);
	int settings = use_default_search_path();
	ListCell *cell;

	foreach (cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		RelationGetIndexExpressions(index);
		RelationGetIndexPredicate(index);
		index_close(index, AccessShareLock);
	}
	AtEOXact_GUC(false, settings);
	relation_close(table, NoLock);
}

static bool
ready_tables(Node *node, void *unused)
{
	Oid relid;
	ListCell *cell;

	if (node == NULL)
		return false;
	if (!IsA(node, RangeVar))
		return raw_expression_tree_walker(node, ready_tables, NULL);

	/* One that is missing is a WITH query, or an error for later. */
	relid = RangeVarGetRelid((RangeVar *) node, AccessShareLock, true);
	if (!OidIsValid(relid) || pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		return false;
	foreach (cell, ((RangeVar *) node)->inh ? find_all_inheritors(relid, AccessShareLock, NULL)
											: list_make1_oid(relid))
		load_index_expressions(lfirst_oid(cell));
	return false;
}

/* Every dynamic query of ours is made by this, which a test of the source sees to. */
Datum
timeid_query(PG_FUNCTION_ARGS)
{
	Datum query = text_format(fcinfo);
	ListCell *cell;

	foreach (cell, fcinfo->isnull ? NIL : pg_parse_query(TextDatumGetCString(query)))
	{
		Node *statement = lfirst_node(RawStmt, cell)->stmt;

		if (IsA(statement, SelectStmt))
			ready_tables(statement, NULL);
	}
	return query;
}
