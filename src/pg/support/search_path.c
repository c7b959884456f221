#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "fmgr.h"
#include "utils/guc.h"
#include "utils/rel.h"

#include "pg/support/search_path.h"

PG_FUNCTION_INFO_V1(timeid_load_index_expressions);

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
Datum
timeid_load_index_expressions(PG_FUNCTION_ARGS)
{
	Relation table = table_open(PG_GETARG_OID(0), AccessShareLock);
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
	table_close(table, AccessShareLock);
	PG_RETURN_BOOL(true);
}
