/*
 * The bounds of key ranges. An id's time is a whole millisecond, so comparing it with a time is
 * comparing the id with the first key of that time rounded up.
 *
 * Those that raise no error are LEAKPROOF, and so serve a join under row security.
 */
#include "postgres.h"

#include "utils/date.h"
#include "utils/fmgrprotos.h"
#include "utils/rangetypes.h"
#include "utils/timestamp.h"

#include "bridge/ids/uuidv7.h"
#include "bridge/snowflake/layout.h"
#include "pg/planner/bounds.h"
#include "pg/support/datum.h"

PG_FUNCTION_INFO_V1(timeid_first_uuid_from);
PG_FUNCTION_INFO_V1(timeid_first_snowflake_from);
PG_FUNCTION_INFO_V1(timeid_last_snowflake_before);
PG_FUNCTION_INFO_V1(timeid_just_after);
PG_FUNCTION_INFO_V1(timeid_uuid_at_cursor);
PG_FUNCTION_INFO_V1(timeid_snowflake_at_cursor);
PG_FUNCTION_INFO_V1(timeid_timestamp_as_timestamptz);
PG_FUNCTION_INFO_V1(timeid_date_as_timestamptz);
PG_FUNCTION_INFO_V1(timeid_range_bound);
PG_FUNCTION_INFO_V1(timeid_midnight);
PG_FUNCTION_INFO_V1(timeid_uuid_created_in);
PG_FUNCTION_INFO_V1(timeid_snowflake_created_in);

/* In days since 2000. A UUIDv7's time is between 1970 and 10889. */
#define DAY_BEFORE_ALL_IDS (-31 * 366)
#define DAY_AFTER_ALL_IDS (9000 * 366)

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

static TimestampTz
just_after(TimestampTz time)
{
	return IS_VALID_TIMESTAMP(time) && IS_VALID_TIMESTAMP(time + 1) ? time + 1 : time;
}

Datum
timeid_just_after(PG_FUNCTION_ARGS)
{
	PG_RETURN_TIMESTAMPTZ(just_after(PG_GETARG_TIMESTAMPTZ(0)));
}

/*
 * Where (time, key) falls among the keys: the key itself, but kept among those of that time. With a
 * NULL key, no row of that very time passes a comparison, so any of them would do.
 */
Datum
timeid_uuid_at_cursor(PG_FUNCTION_ARGS)
{
	Datum first;
	Datum end;

	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	first = DirectFunctionCall1(timeid_first_uuid_from, PG_GETARG_DATUM(0));
	end = DirectFunctionCall1(timeid_first_uuid_from,
							  TimestampTzGetDatum(just_after(PG_GETARG_TIMESTAMPTZ(0))));
	if (PG_ARGISNULL(1) || memcmp(PG_GETARG_UUID_P(1), DatumGetPointer(first), UUID_LEN) < 0)
		return first;
	return memcmp(PG_GETARG_UUID_P(1), DatumGetPointer(end), UUID_LEN) < 0 ? PG_GETARG_DATUM(1)
																		   : end;
}

Datum
timeid_snowflake_at_cursor(PG_FUNCTION_ARGS)
{
	int64_t first;
	int64_t end;

	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	if (!first_snowflake_from(PG_GETARG_TIMESTAMPTZ(0), &first))
		first = PG_INT64_MAX;
	if (!first_snowflake_from(just_after(PG_GETARG_TIMESTAMPTZ(0)), &end))
		end = PG_INT64_MAX;
	PG_RETURN_INT64(PG_ARGISNULL(1) ? first : Max(first, Min(PG_GETARG_INT64(1), end)));
}

Datum
timeid_timestamp_as_timestamptz(PG_FUNCTION_ARGS)
{
	PG_RETURN_TIMESTAMPTZ(timestamp_as_timestamptz(PG_GETARG_TIMESTAMP(0)));
}

Datum
timeid_date_as_timestamptz(PG_FUNCTION_ARGS)
{
	PG_RETURN_TIMESTAMPTZ(date_as_timestamptz(PG_GETARG_DATEADT(0)));
}

Datum
timeid_range_bound(PG_FUNCTION_ARGS)
{
	RangeType *range = PG_GETARG_RANGE_P(0);
	bool is_upper = PG_GETARG_BOOL(1);
	RangeBound lower;
	RangeBound upper;
	RangeBound *bound = is_upper ? &upper : &lower;
	bool is_empty;

	range_deserialize(range_get_typcache(fcinfo, RangeTypeGetOid(range)), range, &lower, &upper,
					  &is_empty);
	if (is_empty)
		PG_RETURN_NULL();
	if (bound->infinite)
		PG_RETURN_TIMESTAMPTZ(is_upper ? DT_NOEND : DT_NOBEGIN);
	if (bound->inclusive == is_upper)
		PG_RETURN_TIMESTAMPTZ(just_after(DatumGetTimestampTz(bound->val)));
	return bound->val;
}

/*
 * When the clocks go back around midnight, a day can begin twice. So this reads midnight with the
 * offsets of the days around it too, and takes the earliest or the latest.
 */
Datum
timeid_midnight(PG_FUNCTION_ARGS)
{
	int64 day = (int64) PG_GETARG_DATEADT(0) + PG_GETARG_INT32(1);
	bool is_latest = PG_GETARG_BOOL(2);
	TimestampTz result = is_latest ? DT_NOBEGIN : DT_NOEND;

	if (day < DAY_BEFORE_ALL_IDS || day > DAY_AFTER_ALL_IDS)
		PG_RETURN_TIMESTAMPTZ(day < 0 ? DT_NOBEGIN : DT_NOEND);

	for (int64 shift = -1; shift <= 1; shift++)
	{
		Datum local = TimestampGetDatum((day + shift) * USECS_PER_DAY);
		Datum absolute = PG_NARGS() > 3
							 ? DirectFunctionCall2(timestamp_zone, PG_GETARG_DATUM(3), local)
							 : DirectFunctionCall1(timestamp_timestamptz, local);
		TimestampTz midnight = DatumGetTimestampTz(absolute) - shift * USECS_PER_DAY;

		result = is_latest ? Max(result, midnight) : Min(result, midnight);
	}
	PG_RETURN_TIMESTAMPTZ(result);
}

/* As in a comparison, one bound that excludes the id makes it false even if the other is NULL. */
static Datum
is_between_arguments(FunctionCallInfo fcinfo, int64 unix_ms, bool has_since)
{
	TimestampTz time = unix_ms_to_timestamp(unix_ms);
	bool has_until = !PG_ARGISNULL(2);

	if ((has_since && time < PG_GETARG_TIMESTAMPTZ(1)) ||
		(has_until && time >= PG_GETARG_TIMESTAMPTZ(2)))
		PG_RETURN_BOOL(false);
	if (!has_since || !has_until)
		PG_RETURN_NULL();
	PG_RETURN_BOOL(true);
}

Datum
timeid_uuid_created_in(PG_FUNCTION_ARGS)
{
	int64_t unix_ms;

	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	if (!core_uuidv7_time(PG_GETARG_UUID_P(0)->data, &unix_ms))
		PG_RETURN_BOOL(false);
	return is_between_arguments(fcinfo, unix_ms, !PG_ARGISNULL(1));
}

Datum
timeid_snowflake_created_in(PG_FUNCTION_ARGS)
{
	int64_t first;
	bool has_since = !PG_ARGISNULL(1) && first_snowflake_from(PG_GETARG_TIMESTAMPTZ(1), &first);
	TimeidSnowflakeParts parts;

	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	if (core_snowflake_unpack(PG_GETARG_INT64(0), &parts))
		return is_between_arguments(fcinfo, parts.time, has_since);
	/* A negative number is below every range, and above none. */
	if (!has_since)
		PG_RETURN_NULL();
	PG_RETURN_BOOL(false);
}
