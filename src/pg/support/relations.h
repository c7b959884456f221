/* Users' relations and their catalog rows, for the functions that an ordinary owner can call. */
#ifndef TIMEID_PG_SUPPORT_RELATIONS_H
#define TIMEID_PG_SUPPORT_RELATIONS_H

#include "commands/trigger.h"
#include "fmgr.h"
#include "storage/lockdefs.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"

extern void require_ownership(Oid relid);

/* Raises an error unless it is the user's own, a heap, and neither temporary nor a catalog. */
extern Relation open_own_table(Oid relid, LOCKMODE mode);

/* Raises an error unless the function was called by such a trigger, on a heap. */
extern TriggerData *after_row_trigger(FunctionCallInfo fcinfo);

extern HeapTuple copy_of_class_row(Oid relid);

extern HeapTuple copy_of_column_row(Oid relid, AttrNumber column);

extern Oid owner_of(Oid relid);

extern char *qualified_name(Oid relid);

extern bool has_rows(Oid relid, Snapshot snapshot);

/* Opens it, and keeps a vacuum off its TOAST table as well. */
extern Relation lock_with_toast(Oid relid, LOCKMODE mode);

extern void update_catalog_row(Oid catalog_id, HeapTuple row);

/* A copy of a row of that table, with one column changed. */
extern HeapTuple with_value(HeapTuple row, Oid relid, int column, Datum value, bool is_null);

#endif
