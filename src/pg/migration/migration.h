/* What the migration's few C functions share. The rest of it is in src/sql/migration. */
#ifndef TIMEID_PG_MIGRATION_H
#define TIMEID_PG_MIGRATION_H

#include "storage/lockdefs.h"
#include "utils/relcache.h"

/* Raises an error unless it is of that kind, the user's own, and no system catalog. */
extern Relation open_own_relation(Oid relid, char relkind, LOCKMODE mode);

#endif
