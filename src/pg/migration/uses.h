/* What a stored definition does with the columns that a migration moves. */
#ifndef TIMEID_PG_MIGRATION_USES_H
#define TIMEID_PG_MIGRATION_USES_H

#include "fmgr.h"
#include "nodes/pg_list.h"

typedef struct Uses
{
	Node *tree;
	const char *unsafe_use; /* the first that was found */
	List *ids;              /* the expressions whose values are moved ones */
	List *empty_outputs;    /* the TargetEntries that put a NULL among such values */
} Uses;

/* For a call that begins: definition, its table, moved tables, moved columns, is_index_key. */
extern Uses find_uses(FunctionCallInfo fcinfo);

#endif
