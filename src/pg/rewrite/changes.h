/*
 * What a transaction has done to the rows of copied tables.
 *
 * A trigger only notes where each row was when the transaction first touched it. Just before the
 * commit, when triggers have ended, deferred keys hold, and links have their rows, the row is
 * followed to its last version. So order does not matter, nor how often a row was updated.
 */
#ifndef TIMEID_PG_REWRITE_CHANGES_H
#define TIMEID_PG_REWRITE_CHANGES_H

#include "commands/trigger.h"
#include "executor/tuptable.h"
#include "utils/relcache.h"

typedef struct WrittenTable
{
	Oid relid;
	Oid schema; /* of its plan */
	Size count;
	Size room;
	struct Event *events;
} WrittenTable;

typedef struct ChangeScan
{
	Relation source;
	const WrittenTable *written;
	Size next;
	TupleTableSlot *slots[2];
	/* The change that was read last: */
	TupleTableSlot *old_row; /* NULL for an insert */
	TupleTableSlot *new_row; /* NULL for a delete */
	bool is_moved;           /* deleted, in order to go to another partition */
} ChangeScan;

extern void note_change(const TriggerData *call);

/* Must be called as the transaction ends, which frees the list. */
extern List *take_written_tables(void);

/* False if it was all rolled back. */
extern bool has_changes(const WrittenTable *written);

/* Brings together the changes to rows that were alike. */
extern void sort_changes(WrittenTable *written, Relation source);

extern ChangeScan *begin_change_scan(const WrittenTable *written, Relation source);

extern bool read_change(ChangeScan *scan);

extern void end_change_scan(ChangeScan *scan);

#endif
