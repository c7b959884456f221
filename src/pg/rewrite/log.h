/*
 * The changes to a table that its copies do not have yet.
 *
 * A change is a row that was added or removed. They add up like a bag, so their order
 * does not matter. The log is two tables of one form: writers use whichever is not being emptied.
 */
#ifndef TIMEID_PG_REWRITE_LOG_H
#define TIMEID_PG_REWRITE_LOG_H

#include "executor/tuptable.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"

#define LOG_COUNT 2

/* The source's own columns follow, but for the dropped ones. */
enum
{
	LOG_SIGN,
	LOG_FIRST_COLUMN
};

typedef enum Sign
{
	ROW_REMOVED = -1,
	CHANGES_LOST = 0, /* the copies are of no more use */
	ROW_ADDED = 1,
} Sign;

/* NULL if that is no log of the source, as in a restored dump. */
extern Relation open_log(Relation source, Oid relid, LOCKMODE mode);

/* False once the source's columns have changed. */
extern bool log_fits(Relation log, Relation source);

/* Fills a slot of the log's form. It points into `row`. */
extern void store_change(TupleTableSlot *change, Sign sign, TupleTableSlot *row);

extern void log_lost_changes(Relation log);

/* Removes the changes that the snapshot sees. */
extern void clear_log(Relation log, Snapshot snapshot);

#endif
