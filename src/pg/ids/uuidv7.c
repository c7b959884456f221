/* Making and checking version 7 UUIDs. */
#include "postgres.h"

#include "utils/timestamp.h"

#include "bridge/ids/uuidv7.h"
#include "pg/snowflake/generator.h"
#include "pg/snowflake/horizon.h"
#include "pg/support/datum.h"
#include "pg/support/errors.h"
#include "pg/support/random.h"

PG_FUNCTION_INFO_V1(timeid_uuidv7);
PG_FUNCTION_INFO_V1(timeid_uuidv7_next);
PG_FUNCTION_INFO_V1(timeid_uuidv7_horizon);
PG_FUNCTION_INFO_V1(timeid_uuidv7_shifted);
PG_FUNCTION_INFO_V1(timeid_uuidv7_at);
PG_FUNCTION_INFO_V1(timeid_uuidv7_derive);
PG_FUNCTION_INFO_V1(timeid_uuidv7_min);
PG_FUNCTION_INFO_V1(timeid_uuidv7_max);
PG_FUNCTION_INFO_V1(timeid_is_uuidv7);
PG_FUNCTION_INFO_V1(timeid_is_uuidv7_within);

static raises void
report_out_of_range(TimestampTz time)
{
	ereport(ERROR,
			(errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
			 errmsg("timestamp out of range for a UUIDv7: \"%s\"", timestamptz_to_str(time)),
			 errdetail("A UUIDv7 holds times from 1970-01-01 to 10889-08-02 05:31:50.655 UTC.")));
}

static inline pg_uuid_t *
next_uuid(void)
{
	pg_uuid_t *id = new_uuid();

	if (unlikely(!core_uuidv7_next(random_word(), id->data)))
		report_out_of_range(GetCurrentTimestamp());
	return id;
}

static pg_uuid_t *
make_uuid(TimestampTz time, uint64 tail_high, uint64 tail_low)
{
	pg_uuid_t *id = new_uuid();

	if (!core_uuidv7_make(timestamp_to_unix_ms(time), tail_high, tail_low, id->data))
		report_out_of_range(time);
	return id;
}

Datum
timeid_uuidv7(PG_FUNCTION_ARGS)
{
	PG_RETURN_UUID_P(next_uuid());
}

Datum
timeid_uuidv7_next(PG_FUNCTION_ARGS)
{
	pg_uuid_t *id = new_uuid();
	uint64 random = random_word();

	core_uuidv7_from_snowflake(claim_snowflake(&uuid_lane), random, id->data);
	PG_RETURN_UUID_P(id);
}

Datum
timeid_uuidv7_horizon(PG_FUNCTION_ARGS)
{
	pg_uuid_t *id = new_uuid();

	core_uuidv7_from_snowflake(horizon_for_call(fcinfo), 0, id->data);
	PG_RETURN_UUID_P(id);
}

Datum
timeid_uuidv7_shifted(PG_FUNCTION_ARGS)
{
	pg_uuid_t *id = next_uuid();
	int64_t unix_ms;
	TimestampTz time;
	TimestampTz shifted;

	/* How long a day or a month is depends on when it starts. */
	core_uuidv7_time(id->data, &unix_ms);
	time = unix_ms_to_timestamp(unix_ms);
	shifted = add_interval(time, PG_GETARG_DATUM(0));

	if (TIMESTAMP_NOT_FINITE(shifted) || !core_uuidv7_shift(id->data, shifted - time))
		report_out_of_range(shifted);
	PG_RETURN_UUID_P(id);
}

Datum
timeid_uuidv7_at(PG_FUNCTION_ARGS)
{
	PG_RETURN_UUID_P(make_uuid(PG_GETARG_TIMESTAMPTZ(0), random_word(), random_word()));
}

Datum
timeid_uuidv7_derive(PG_FUNCTION_ARGS)
{
	TimestampTz time = PG_GETARG_TIMESTAMPTZ(0);
	TimeidSlice key = slice_to_utf8(PG_GETARG_SLICE(1));
	pg_uuid_t *id = new_uuid();
	TimeidOutcome outcome = core_uuidv7_derive(timestamp_to_unix_ms(time), key, id->data);

	if (outcome.status == TIMEID_OUT_OF_RANGE)
		report_out_of_range(time);
	if (outcome.status != TIMEID_OK)
		report_core_failure(outcome);
	PG_RETURN_UUID_P(id);
}

Datum
timeid_uuidv7_min(PG_FUNCTION_ARGS)
{
	PG_RETURN_UUID_P(make_uuid(PG_GETARG_TIMESTAMPTZ(0), 0, 0));
}

Datum
timeid_uuidv7_max(PG_FUNCTION_ARGS)
{
	PG_RETURN_UUID_P(make_uuid(PG_GETARG_TIMESTAMPTZ(0), PG_UINT64_MAX, PG_UINT64_MAX));
}

Datum
timeid_is_uuidv7(PG_FUNCTION_ARGS)
{
	int64_t unix_ms;

	PG_RETURN_BOOL(core_uuidv7_time(PG_GETARG_UUID_P(0)->data, &unix_ms));
}

Datum
timeid_is_uuidv7_within(PG_FUNCTION_ARGS)
{
	int64_t unix_ms;

	PG_RETURN_BOOL(core_uuidv7_time(PG_GETARG_UUID_P(0)->data, &unix_ms) &&
				   unix_ms_to_timestamp(unix_ms) <=
					   add_interval(GetCurrentTimestamp(), PG_GETARG_DATUM(1)));
}
