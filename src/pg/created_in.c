/*
 * The key bounds behind id_created_in(). An id's time is a whole millisecond, so comparing it with
 * a time is comparing the id with the first key of that time rounded up.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "bridge/snowflake.h"
#include "bridge/uuidv7.h"
#include "pg/datum.h"

PG_FUNCTION_INFO_V1(timeid_first_uuid_from);
PG_FUNCTION_INFO_V1(timeid_first_snowflake_from);
PG_FUNCTION_INFO_V1(timeid_last_snowflake_before);

static int64
round_up_to_unix_ms(TimestampTz time)
{
	return timestamp_to_unix_ms(time) + (time % USECS_PER_MSEC != 0);
}

/* False if every Snowflake is earlier. */
static bool
first_snowflake_from(TimestampTz time, int64_t *id)
{
	TimeidSnowflakeParts parts;

	core_snowflake_unpack(0, &parts);
	parts.time = Max(parts.time, round_up_to_unix_ms(time));
	return core_snowflake_pack(&parts, id);
}

Datum
timeid_first_uuid_from(PG_FUNCTION_ARGS)
{
	int64 time = round_up_to_unix_ms(PG_GETARG_TIMESTAMPTZ(0));
	pg_uuid_t *id = new_uuid();

	/* The max UUID is greater than every version 7. */
	if (!core_uuidv7_make(Max(time, 0), 0, 0, id->data))
		memset(id->data, 0xFF, UUID_LEN);
	PG_RETURN_UUID_P(id);
}

Datum
timeid_first_snowflake_from(PG_FUNCTION_ARGS)
{
	int64_t id;

	/* No bigint is greater than every Snowflake, but none compares true with NULL. */
	if (!first_snowflake_from(PG_GETARG_TIMESTAMPTZ(0), &id))
		PG_RETURN_NULL();
	PG_RETURN_INT64(id);
}

Datum
timeid_last_snowflake_before(PG_FUNCTION_ARGS)
{
	int64_t id;

	PG_RETURN_INT64(first_snowflake_from(PG_GETARG_TIMESTAMPTZ(0), &id) ? id - 1 : PG_INT64_MAX);
}
