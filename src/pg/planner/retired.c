/* Entry points of sql/planner/retired.sql. This library adds no call of them to a query. */
#include "postgres.h"

#include "fmgr.h"

PG_FUNCTION_INFO_V1(timeid_any_bigint);
PG_FUNCTION_INFO_V1(timeid_key_range_support);

Datum
timeid_any_bigint(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(true);
}

Datum
timeid_key_range_support(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(NULL);
}
