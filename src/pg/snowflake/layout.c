/* Snowflakes from their parts, and back. generator.c makes new ones. */
#include "postgres.h"

#include "utils/timestamp.h"

#include "pg/snowflake/layout.h"
#include "pg/support/datum.h"

PG_FUNCTION_INFO_V1(timeid_snowflake_make);
PG_FUNCTION_INFO_V1(timeid_snowflake_min);
PG_FUNCTION_INFO_V1(timeid_snowflake_max);

void
report_negative_snowflake(int64 id)
{
	ereport(ERROR, (errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
					errmsg("Snowflake out of range: %lld", (long long) id),
					errdetail("A Snowflake is never negative.")));
}

void
report_snowflake_time_out_of_range(TimestampTz time)
{
	ereport(ERROR,
			(errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
			 errmsg("timestamp out of range for a Snowflake: \"%s\"", timestamptz_to_str(time)),
			 errdetail("A Snowflake holds times from 2024-01-01 to 2058-11-03 19:53:47.775 UTC.")));
}

TimeidSnowflakeParts
unpack_snowflake(int64 id)
{
	TimeidSnowflakeParts parts;

	if (!core_snowflake_unpack(id, &parts))
		report_negative_snowflake(id);
	return parts;
}

static int
checked_part(const char *name, int value, int max)
{
	if (value < 0 || value > max)
		ereport(ERROR, (errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
						errmsg("%s out of range: %d", name, value),
						errdetail("It must be between 0 and %d.", max)));
	return value;
}

int
checked_worker_id(int worker_id)
{
	return checked_part("worker_id", worker_id, TIMEID_MAX_WORKER_ID);
}

static int64
pack_snowflake(TimestampTz time, int region_id, int worker_id, int sequence)
{
	TimeidSnowflakeParts parts;
	int64_t id;

	parts.time = timestamp_to_unix_ms(time);
	parts.region_id = checked_part("region_id", region_id, TIMEID_MAX_REGION_ID);
	parts.worker_id = checked_worker_id(worker_id);
	parts.sequence = checked_part("sequence", sequence, TIMEID_MAX_SEQUENCE);
	if (!core_snowflake_pack(&parts, &id))
		report_snowflake_time_out_of_range(time);
	return id;
}

Datum
timeid_snowflake_make(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(pack_snowflake(PG_GETARG_TIMESTAMPTZ(0), PG_GETARG_INT32(1), PG_GETARG_INT32(2),
								   PG_GETARG_INT32(3)));
}

Datum
timeid_snowflake_min(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(pack_snowflake(PG_GETARG_TIMESTAMPTZ(0), 0, 0, 0));
}

Datum
timeid_snowflake_max(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(pack_snowflake(PG_GETARG_TIMESTAMPTZ(0), TIMEID_MAX_REGION_ID,
								   TIMEID_MAX_WORKER_ID, TIMEID_MAX_SEQUENCE));
}
