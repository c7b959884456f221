/* The SQL functions that the planner also calls by itself. */
#ifndef TIMEID_PG_PLANNER_BOUNDS_H
#define TIMEID_PG_PLANNER_BOUNDS_H

#include "fmgr.h"

extern PGDLLEXPORT Datum timeid_first_uuid_from(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum timeid_first_snowflake_from(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum timeid_last_snowflake_before(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum timeid_just_after(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum timeid_uuid_at_cursor(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum timeid_snowflake_at_cursor(PG_FUNCTION_ARGS);

#endif
