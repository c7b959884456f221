/*
 * The time from which a key's new value is derived. For one old key it must never change, though
 * the row's time may, and the row may go. So it is the time of the first row seen with that key:
 * a writer that removes a version of a row keeps its time in a table of notes.
 *
 * A link may also come before its row. The link's writer notes that and then looks for the row
 * again; the row's writer stores it and then looks for such a note. Both see what is uncommitted,
 * so one of them finds the other, and has the key watched until its links are corrected.
 */
#ifndef TIMEID_PG_MIGRATION_KEY_TIMES_H
#define TIMEID_PG_MIGRATION_KEY_TIMES_H

#include "pg/migration/old_key.h"
#include "pg/rewrite/plan.h"
#include "pg/support/key_scan.h"
#include "pg/support/row_writer.h"

#define NO_TIME DT_NOBEGIN

typedef struct KeyTimes
{
	const RewritePlan *plan;
	Snapshot snapshot;
	Relation table;
	Oid key_type; /* these two are under any domains */
	Oid time_type;
	struct pg_tz *time_zone; /* NULL for UTC */
	Relation notes;
	bool may_have_times; /* in the notes */
	SnapshotData uncommitted_too;
	MemoryContext context;
	/* NULL until they are needed. The second of each sees what is uncommitted. */
	KeyScan *row_scans[2];
	KeyScan *note_scans[2];
	RowWriter *writer;
} KeyTimes;

/* NULL if the key or the time is no longer a column of a type that it knows. */
extern KeyTimes *open_key_times(const RewritePlan *plan, Snapshot snapshot);

extern void close_key_times(KeyTimes *keys);

extern OldKey key_of_row(const KeyTimes *keys, const TupleTableSlot *row);

extern TimestampTz time_of_own_key(KeyTimes *keys, const OldKey *key, const TupleTableSlot *row);

/* NO_TIME if there has been no such row. */
extern TimestampTz time_of_linked_key(KeyTimes *keys, const OldKey *key);

/* For writers. All removals come first. */
extern bool has_same_key_and_time(const KeyTimes *keys, const TupleTableSlot *a,
								  const TupleTableSlot *b);
extern void note_removed_row(KeyTimes *keys, const TupleTableSlot *row);
extern void note_added_row(KeyTimes *keys, const TupleTableSlot *row);

/* For whoever stores a link that leads to no row. */
extern void note_missing_key(KeyTimes *keys, const OldKey *key, bool is_required);

extern bool has_watched_keys(const RewritePlan *plan, Snapshot snapshot);

/*
 * Stops watching the keys whose rows have come, and returns them as OldKeys. It also stops watching
 * those whose rows are not on their way, and then sets `is_row_lacking`.
 */
extern List *take_late_keys(KeyTimes *keys, bool *is_row_lacking);

#endif
