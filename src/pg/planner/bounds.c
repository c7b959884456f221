/*
 * The bounds of key ranges. An id's time is a whole millisecond, so comparing it with a time is
 * comparing the id with the first key of that time rounded up.
 *
 * None of these raises an error, which lets them be LEAKPROOF, and so work under row security.
 */
#include "postgres.h"

#include "utils/date.h"
#include "utils/timestamp.h"

#include "bridge/snowflake.h"
#include "bridge/uuidv7.h"
#include "pg/datum.h"

PG_FUNCTION_INFO_V1(timeid_first_uuid_from);
PG_FUNCTION_INFO_V1(timeid_first_snowflake_from);
PG_FUNCTION_INFO_V1(timeid_last_snowflake_before);
PG_FUNCTION_INFO_V1(timeid_just_after);
PG_FUNCTION_INFO_V1(timeid_timestamp_as_timestamptz);
PG_FUNCTION_INFO_V1(timeid_date_as_timestamptz);
PG_FUNCTION_INFO_V1(timeid_any_bigint);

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

Datum
timeid_just_after(PG_FUNCTION_ARGS)
{
	TimestampTz time = PG_GETARG_TIMESTAMPTZ(0);

	PG_RETURN_TIMESTAMPTZ(IS_VALID_TIMESTAMP(time) && IS_VALID_TIMESTAMP(time + 1) ? time + 1
																				   : time);
}

/* These two convert as the comparison operators do, where a cast would fail out of range. */

static Datum
saturated(TimestampTz time, int overflow)
{
	return TimestampTzGetDatum(overflow == 0 ? time : overflow > 0 ? DT_NOEND : DT_NOBEGIN);
}

Datum
timeid_timestamp_as_timestamptz(PG_FUNCTION_ARGS)
{
	int overflow = 0;
	TimestampTz time = timestamp2timestamptz_opt_overflow(PG_GETARG_TIMESTAMP(0), &overflow);

	return saturated(time, overflow);
}

Datum
timeid_date_as_timestamptz(PG_FUNCTION_ARGS)
{
	int overflow = 0;
	TimestampTz time = date2timestamptz_opt_overflow(PG_GETARG_DATEADT(0), &overflow);

	return saturated(time, overflow);
}

Datum
timeid_any_bigint(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(true);
}
