/* Reading the time and the other parts of an id. */
#include "postgres.h"

#include "utils/timestamp.h"

#include "bridge/ids/id_text.h"
#include "bridge/ids/uuidv7.h"
#include "pg/snowflake/layout.h"
#include "pg/support/datum.h"

PG_FUNCTION_INFO_V1(timeid_extract_timestamp_uuid);
PG_FUNCTION_INFO_V1(timeid_extract_timestamp_bigint);
PG_FUNCTION_INFO_V1(timeid_extract_timestamp_text);
PG_FUNCTION_INFO_V1(timeid_extract_region_id);
PG_FUNCTION_INFO_V1(timeid_extract_worker_id);
PG_FUNCTION_INFO_V1(timeid_extract_sequence);

static Datum
uuid_timestamp(FunctionCallInfo fcinfo, const unsigned char *id)
{
	int64_t unix_ms;

	if (!core_uuidv7_time(id, &unix_ms))
		PG_RETURN_NULL();
	PG_RETURN_TIMESTAMPTZ(unix_ms_to_timestamp(unix_ms));
}

static Datum
snowflake_timestamp(int64 id)
{
	return TimestampTzGetDatum(unix_ms_to_timestamp(unpack_snowflake(id).time));
}

static raises void
report_bad_id(TimeidSlice input, TimeidOutcome outcome)
{
	if (outcome.status == TIMEID_OUT_OF_RANGE)
		ereport(ERROR, (errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
						errmsg("Snowflake out of range: \"%s\"", clip_for_message(input)),
						errdetail("It does not fit in a bigint.")));

	ereport(ERROR,
			(errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
			 errmsg("invalid input syntax for an id: \"%s\"", clip_for_message(input)),
			 outcome.status == TIMEID_BAD_CHARACTER ? errdetail_bad_character(input, outcome.offset)
			 : outcome.status == TIMEID_BAD_LENGTH  ? errdetail("A UUID has 32 hexadecimal digits.")
													: errdetail("The text is empty."),
			 core_is_rounded_number(input)
				 ? errhint("A spreadsheet has rounded this id, and its last digits are lost. "
						   "Export it again, and import its column as text.")
				 : errhint("Pass a UUID or a decimal Snowflake. Decode any other form first, as in "
						   "extract_timestamp(base62_decode(code)).")));
}

Datum
timeid_extract_timestamp_uuid(PG_FUNCTION_ARGS)
{
	return uuid_timestamp(fcinfo, PG_GETARG_UUID_P(0)->data);
}

Datum
timeid_extract_timestamp_bigint(PG_FUNCTION_ARGS)
{
	return snowflake_timestamp(PG_GETARG_INT64(0));
}

Datum
timeid_extract_timestamp_text(PG_FUNCTION_ARGS)
{
	TimeidSlice input = PG_GETARG_SLICE(0);
	TimeidAnyId id;
	TimeidOutcome outcome = core_parse_id(input, &id);

	if (outcome.status != TIMEID_OK)
		report_bad_id(input, outcome);
	return id.is_uuid ? uuid_timestamp(fcinfo, id.uuid) : snowflake_timestamp(id.number);
}

Datum
timeid_extract_region_id(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT32(unpack_snowflake(PG_GETARG_INT64(0)).region_id);
}

Datum
timeid_extract_worker_id(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT32(unpack_snowflake(PG_GETARG_INT64(0)).worker_id);
}

Datum
timeid_extract_sequence(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT32(unpack_snowflake(PG_GETARG_INT64(0)).sequence);
}
