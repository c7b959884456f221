/* The least that a function can cost, and the least that each kind of generator can. */
#include "postgres.h"

#include <time.h>

#include "fmgr.h"
#include "port/atomics.h"
#include "utils/uuid.h"

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(bench_floor);
PG_FUNCTION_INFO_V1(bench_snowflake_limit);
PG_FUNCTION_INFO_V1(bench_uuid_limit);

Datum
bench_floor(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(0);
}

Datum
bench_snowflake_limit(PG_FUNCTION_ARGS)
{
	static pg_atomic_uint64 word;
	struct timespec now;
	uint64 seen;
	uint64 next;

	clock_gettime(CLOCK_REALTIME, &now);
	seen = pg_atomic_read_u64(&word);
	/* Rising, so that it can be a key. */
	next = Max(seen + 1, (uint64) now.tv_sec * 1000000000 + now.tv_nsec);
	pg_atomic_compare_exchange_u64(&word, &seen, next);
	PG_RETURN_INT64((int64) next);
}

Datum
bench_uuid_limit(PG_FUNCTION_ARGS)
{
	struct timespec *now = palloc(UUID_LEN);

	clock_gettime(CLOCK_REALTIME, now);
	PG_RETURN_POINTER(now);
}
