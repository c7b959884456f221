/*
 * The changes to a plan's tables that their copies do not have yet.
 *
 * A change is a row that was added or removed. They add up like a bag, so their order
 * does not matter. The log is two tables of one form: writers use whichever is not being emptied.
 */
#ifndef TIMEID_PG_REWRITE_LOG_H
#define TIMEID_PG_REWRITE_LOG_H

#include "executor/tuptable.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"

#include "pg/rewrite/plan.h"

typedef enum Sign
{
	ROW_REMOVED = -1,
	ROW_ADDED = 1,
} Sign;

/* The phase of the plan changes only while both are locked, so not until this transaction ends. */
extern Relation open_free_log(Oid schema);

extern void log_change(Relation log, Oid source, Sign sign, TupleTableSlot *row);

/* An entry without a source: the copies must be compared again. */
extern void log_doubt(Relation log);

/* Removes what the snapshot sees of one source; of all, for InvalidOid. */
extern void clear_log(Oid log, Oid source, Snapshot snapshot);

extern bool has_logged_changes(const RewritePlan *plan, Snapshot snapshot);

/* In bytes, with the room of removed entries. */
extern int64 size_of_log(Oid relid);

#endif
