/* Fills a table's copies under one snapshot, and builds their indexes. Writers must be logging. */
#ifndef TIMEID_PG_REWRITE_FILL_H
#define TIMEID_PG_REWRITE_FILL_H

#include "pg/rewrite/plan.h"

/* `label` is what the notices call it. */
extern void fill_copies(const RewritePlan *plan, Oid relid, const char *label);

/* For a table whose own index was rebuilt, perhaps because its function had changed. */
extern void reindex_copies(const RewritePlan *plan, Oid relid);

#endif
