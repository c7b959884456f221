/* Moves the time at which Snowflakes are issued: after a restore, or after a wrong clock. */
#include "postgres.h"

#include "utils/timestamp.h"

#include "pg/snowflake/clock.h"
#include "pg/snowflake/fence.h"
#include "pg/snowflake/identity.h"
#include "pg/snowflake/layout.h"
#include "pg/snowflake/shared.h"
#include "pg/support/datum.h"
#include "pg/support/members.h"

PG_FUNCTION_INFO_V1(timeid_snowflake_advance_0_2);
PG_FUNCTION_INFO_V1(timeid_snowflake_reset_clock_0_2);

/* The floor moves to the next millisecond; this keeps that from counting as skew. */
static void
sleep_past_this_millisecond(void)
{
	sleep_nanoseconds(NSECS_PER_MSEC);
}

Datum
timeid_snowflake_advance_0_2(PG_FUNCTION_ARGS)
{
	int64 time = unpack_snowflake(PG_GETARG_INT64(0)).time;
	int max_skew_ms = current_max_skew_ms();
	int64 ahead_ms = time - timestamp_to_unix_ms(GetCurrentTimestamp());

	require_grant(fcinfo);
	require_writable("snowflake_advance()");
	if (ahead_ms > max_skew_ms)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("cannot advance to a Snowflake that far ahead of the clock"),
				 errdetail("Its time is %s ahead; timeid.max_clock_skew is %s.",
						   format_seconds(ahead_ms), format_seconds(max_skew_ms)),
				 errhint("Correct the clock or wait, and check that the id has timeid's layout.")));

	advance_fence(time);

	/* The whole millisecond, because the id may have a higher region or worker than ours. */
	sleep_past_this_millisecond();
	core_generator_raise_floor(generator_state(), time + 1);
	PG_RETURN_VOID();
}

Datum
timeid_snowflake_reset_clock_0_2(PG_FUNCTION_ARGS)
{
	int64_t abandoned;

	require_grant(fcinfo);
	require_writable("snowflake_reset_clock()");
	if (!reset_fence(&abandoned))
		PG_RETURN_NULL();

	ereport(LOG, (errmsg("snowflake_reset_clock() abandoned Snowflakes up to %s",
						 timestamptz_to_str(unix_ms_to_timestamp(abandoned)))));
	sleep_past_this_millisecond();
	PG_RETURN_TIMESTAMPTZ(unix_ms_to_timestamp(abandoned));
}
