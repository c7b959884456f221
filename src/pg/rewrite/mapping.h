/* Turns the rows of a table into rows of its copies. */
#ifndef TIMEID_PG_REWRITE_MAPPING_H
#define TIMEID_PG_REWRITE_MAPPING_H

#include "pg/migration/key_times.h"
#include "pg/rewrite/plan.h"
#include "pg/support/key_scan.h"
#include "pg/support/row_writer.h"
#include "pg/support/sql_call.h"

typedef enum Conversion
{
	DROPPED = '-',
	UNCHANGED = '=',
	ROUTING_KEY = 'b', /* unchanged; with the bounds, it chooses the copy */
	WIDENED = 'w',
	PARSED = 'p',      /* the text of a UUID or a ULID */
	DERIVED_KEY = 'k', /* its old value goes into a column that is added at the end */
	LINK = 'l',
	REQUIRED_LINK = 'r',
	TEXT_LINK = 't', /* to a uuid; it stays text, and may hold anything else as well */
} Conversion;

/* Why a row is mapped, which matters for a link that leads to no row. */
typedef enum Purpose
{
	TO_STORE,
	TO_FIND,
	TO_COMPARE,
} Purpose;

typedef struct Copy
{
	int place;
	Relation table;
	/* NULL until they are needed: */
	RowWriter *writer;
	KeyScan *finder;
	uint64 last_found; /* the hash of the row at which the finder stands, if there is no key */
} Copy;

typedef struct Mapping
{
	const CopiedTable *copied;
	Relation source;
	Oid *types; /* of its columns, under any domains */
	KeyTimes *keys;
	Copy *copies;
	TupleTableSlot *row;       /* the one that was mapped last */
	MemoryContext context;     /* lasts as long as the mapping */
	MemoryContext row_context; /* the current one, which next_row() resets */
	/* To be put back: */
	MemoryContext caller;
	Privileges privileges;
} Mapping;

/* True for good, once the table has been rewritten, or has gained or lost a column. */
extern bool is_abandoned(const CopiedTable *copied, Relation source);

/* Until it ends, this backend acts as the table's owner. Links are followed under `snapshot`. */
extern Mapping *begin_mapping(const RewritePlan *plan, const CopiedTable *copied, Relation source,
							  Snapshot snapshot);

/* Frees what was allocated for the row before. */
extern void next_row(Mapping *mapping);

/* Fills `mapping->row`, and returns the copy that it belongs in. */
extern Copy *map_row(Mapping *mapping, TupleTableSlot *row, Purpose purpose);

extern Copy *open_copy(Mapping *mapping, int place);

extern void end_mapping(Mapping *mapping);

#endif
