/*
 * The swap's DDL. It runs on emptied tables, so that it has no rows to read or rewrite. A rewrite
 * is a value of the SQL type with that name.
 */
#ifndef TIMEID_PG_REWRITE_ALTER_H
#define TIMEID_PG_REWRITE_ALTER_H

#include "nodes/pg_list.h"

/*
 * Has that SQL function describe a rewrite, and locks all that it changes. The result is true under
 * the locks. It is 0, and nothing is locked, if the function returns NULL.
 */
extern Datum describe_and_lock(const char *function, Oid table, Datum argument);

/* Returns the tables that are to get the rows, in the order of the copies. */
extern List *alter_emptied(const char *search_path, Datum rewrite);

#endif
