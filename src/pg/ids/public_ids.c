/*
 * Short codes and masks.
 *
 * No message here quotes a text argument: with two arguments swapped, it could be the key.
 */
#include "postgres.h"

#include "bridge/ids/id_text.h"
#include "bridge/ids/public_ids.h"
#include "pg/snowflake/layout.h"
#include "pg/support/datum.h"

PG_FUNCTION_INFO_V1(timeid_short_code_encode);
PG_FUNCTION_INFO_V1(timeid_short_code_decode);
PG_FUNCTION_INFO_V1(timeid_short_code_try_decode);
PG_FUNCTION_INFO_V1(timeid_uuidv7_mask);
PG_FUNCTION_INFO_V1(timeid_uuidv7_unmask);
PG_FUNCTION_INFO_V1(timeid_uuidv7_try_unmask);
PG_FUNCTION_INFO_V1(timeid_snowflake_mask);
PG_FUNCTION_INFO_V1(timeid_snowflake_unmask);

#define MAX_TWEAK_BYTES 8192

static void
check_keyed_outcome(TimeidOutcome outcome, TimeidSlice key)
{
	if (outcome.status == TIMEID_BAD_KEY_SIZE)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("key must be 16, 24 or 32 bytes long, not %zu", key.size),
				 errhint("Make one with decode(random_token(), 'hex'). As a literal, a key in "
						 "hexadecimal starts with \\x.")));
	if (outcome.status != TIMEID_OK)
		report_core_failure(outcome);
}

static TimeidSlice
tweak_bytes(TimeidSlice tweak)
{
	if (tweak.size > MAX_TWEAK_BYTES)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("tweak must not be longer than %d bytes", MAX_TWEAK_BYTES)));
	return slice_to_utf8(tweak);
}

Datum
timeid_short_code_encode(PG_FUNCTION_ARGS)
{
	int64 counter = PG_GETARG_INT64(0);
	TimeidSlice key = PG_GETARG_SLICE(1);
	int32 length = PG_GETARG_INT32(2);
	text *code = new_varlena(TIMEID_BASE62_BIGINT_DIGITS);
	TimeidOutcome outcome = core_short_code_encode(key, counter, length,
												   tweak_bytes(PG_GETARG_SLICE(3)), VARDATA(code));

	if (outcome.status == TIMEID_BAD_LENGTH)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("length must be between %d and %d, not %d", TIMEID_SHORT_CODE_MIN_LENGTH,
						TIMEID_SHORT_CODE_MAX_LENGTH, length)));
	if (outcome.status == TIMEID_OUT_OF_RANGE)
		ereport(ERROR,
				(errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				 errmsg("number out of range for a short code: %lld", (long long) counter),
				 errdetail("A code of %d characters holds 0 to 62^%d - 1.", length, length),
				 errhint("Encode a counter, such as an identity column. For a Snowflake, see "
						 "snowflake_mask().")));
	check_keyed_outcome(outcome, key);

	SET_VARSIZE(code, VARHDRSZ + length);
	PG_RETURN_TEXT_P(code);
}

static Datum
decode_short_code(FunctionCallInfo fcinfo, bool null_if_malformed)
{
	TimeidSlice code = PG_GETARG_SLICE(0);
	TimeidSlice key = PG_GETARG_SLICE(1);
	int64_t counter;
	TimeidOutcome outcome =
		core_short_code_decode(key, code, tweak_bytes(PG_GETARG_SLICE(2)), &counter);

	if (outcome.status == TIMEID_BAD_CHARACTER || outcome.status == TIMEID_BAD_LENGTH)
	{
		if (null_if_malformed)
			PG_RETURN_NULL();
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_TEXT_REPRESENTATION), errmsg("invalid short code"),
				 outcome.status == TIMEID_BAD_CHARACTER
					 ? errdetail_bad_character(code, outcome.offset)
					 : errdetail("It must have %d to %d characters.", TIMEID_SHORT_CODE_MIN_LENGTH,
								 TIMEID_SHORT_CODE_MAX_LENGTH)));
	}
	check_keyed_outcome(outcome, key);
	PG_RETURN_INT64(counter);
}

Datum
timeid_short_code_decode(PG_FUNCTION_ARGS)
{
	return decode_short_code(fcinfo, false);
}

Datum
timeid_short_code_try_decode(PG_FUNCTION_ARGS)
{
	return decode_short_code(fcinfo, true);
}

static Datum
mask_uuid(FunctionCallInfo fcinfo, TimeidDirection direction)
{
	TimeidSlice key = PG_GETARG_SLICE(1);
	pg_uuid_t *result = new_uuid();
	TimeidOutcome outcome = core_mask_uuid(key, direction, PG_GETARG_UUID_P(0)->data, result->data);

	if (outcome.status == TIMEID_WRONG_VERSION)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						direction == TIMEID_MASK ? errmsg("only a version 7 UUID can be masked")
												 : errmsg("only a version 4 UUID can be unmasked"),
						errhint("uuid_parse() gives the version of a UUID.")));
	check_keyed_outcome(outcome, key);
	PG_RETURN_UUID_P(result);
}

Datum
timeid_uuidv7_mask(PG_FUNCTION_ARGS)
{
	return mask_uuid(fcinfo, TIMEID_MASK);
}

Datum
timeid_uuidv7_unmask(PG_FUNCTION_ARGS)
{
	return mask_uuid(fcinfo, TIMEID_UNMASK);
}

Datum
timeid_uuidv7_try_unmask(PG_FUNCTION_ARGS)
{
	static const unsigned char nil[UUID_LEN];
	TimeidSlice key = PG_GETARG_SLICE(1);
	TimeidAnyId id;
	bool is_uuid = core_parse_id(PG_GETARG_SLICE(0), &id).status == TIMEID_OK && id.is_uuid;
	pg_uuid_t *result = new_uuid();
	/* Even for bad text, so that a bad key is always an error. */
	TimeidOutcome outcome =
		core_mask_uuid(key, TIMEID_UNMASK, is_uuid ? id.uuid : nil, result->data);

	if (outcome.status == TIMEID_WRONG_VERSION)
		PG_RETURN_NULL();
	check_keyed_outcome(outcome, key);
	PG_RETURN_UUID_P(result);
}

static Datum
mask_bigint(FunctionCallInfo fcinfo, TimeidDirection direction)
{
	int64 id = PG_GETARG_INT64(0);
	TimeidSlice key = PG_GETARG_SLICE(1);
	int64_t result;
	TimeidOutcome outcome = core_mask_bigint(key, direction, id, &result);

	if (outcome.status == TIMEID_OUT_OF_RANGE)
		report_negative_snowflake(id);
	check_keyed_outcome(outcome, key);
	PG_RETURN_INT64(result);
}

Datum
timeid_snowflake_mask(PG_FUNCTION_ARGS)
{
	return mask_bigint(fcinfo, TIMEID_MASK);
}

Datum
timeid_snowflake_unmask(PG_FUNCTION_ARGS)
{
	return mask_bigint(fcinfo, TIMEID_UNMASK);
}
