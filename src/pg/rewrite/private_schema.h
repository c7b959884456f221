/*
 * A plan's own schema. Its name begins with pg_, so dumps and ORMs pass it by, and no role has
 * USAGE on it. It goes when its table or the extension does, and takes the triggers with it.
 */
#ifndef TIMEID_PG_REWRITE_PRIVATE_SCHEMA_H
#define TIMEID_PG_REWRITE_PRIVATE_SCHEMA_H

#include "access/tupdesc.h"
#include "storage/lockdefs.h"

#include "pg/support/compat_storage.h"

typedef struct TableDefinition
{
	TupleDesc columns;
	Oid owner;
	Oid tablespace;
	char persistence;
	Datum options;
} TableDefinition;

/* With all its tables but the copies, and no rows. */
extern Oid create_private_schema(Oid table);

extern Oid create_private_table(Oid schema, const char *name, const TableDefinition *definition);

/* A B-tree on one column; or, for column 0, on an expression. */
extern Oid create_private_index(Oid relid, const char *name, AttrNumber column, Expr *expression,
								Oid type);

/* Has a relation go silently with its schema, or any type or function that it uses. */
extern void yield_to_drops(Oid relid);

extern void insert_private_row(Oid schema, const char *name, Datum row);

extern void add_capture_trigger(Oid schema, Oid source);

/* Leaves the users' tables without a trace of the plan, so that they can be replaced. */
extern void detach_private_schema(Oid schema);

extern void attach_private_schema(Oid schema, Oid table);

/* Stops no writer, but has autovacuum let go. */
extern void lock_out_autovacuum(Oid schema);

extern void drop_private_schema(Oid schema);

#endif
