/* Finds the rows with given values in a B-tree index, any number of times. */
#ifndef TIMEID_PG_SUPPORT_KEY_SCAN_H
#define TIMEID_PG_SUPPORT_KEY_SCAN_H

#include "access/genam.h"
#include "executor/tuptable.h"

#define WHOLE_KEY 0

typedef struct KeyScan
{
	Relation index;
	IndexScanDesc scan;
	TupleTableSlot *row; /* the one that was found last */
	ScanKeyData keys[INDEX_MAX_KEYS];
} KeyScan;

/* `type` is that of the first value to look for; InvalidOid means the column's own. */
extern KeyScan *begin_key_scan(Relation table, Oid index, int key_count, Oid type,
							   Snapshot snapshot);

/* Starts again, with one value for each of those columns. None may be NULL. */
extern void look_for_key(KeyScan *scan, const Datum *values);

extern bool find_next_row(KeyScan *scan);

extern void end_key_scan(KeyScan *scan);

#endif
