/* Users' relations, for the functions that an ordinary owner can call. */
#ifndef TIMEID_PG_SUPPORT_RELATIONS_H
#define TIMEID_PG_SUPPORT_RELATIONS_H

#include "commands/trigger.h"
#include "fmgr.h"
#include "storage/lockdefs.h"
#include "utils/relcache.h"

/* Raises an error unless it is the user's own, a heap, and neither temporary nor a catalog. */
extern Relation open_own_table(Oid relid, LOCKMODE mode);

/* The same, of any kind. */
extern Relation open_own_relation(Oid relid, LOCKMODE mode);

/* Raises an error unless the function was called by such a trigger, on a heap. */
extern TriggerData *after_row_trigger(FunctionCallInfo fcinfo);

#endif
