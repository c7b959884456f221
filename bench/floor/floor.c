/* The least that a function can cost: all that is left is the executor's own work. */
#include "postgres.h"

#include "fmgr.h"

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(bench_floor);

Datum
bench_floor(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(0);
}
