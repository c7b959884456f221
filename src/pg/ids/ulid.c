/* ULID and TypeID. */
#include "postgres.h"

#include "utils/timestamp.h"

#include "bridge/ids/id_text.h"
#include "bridge/ids/ulid.h"
#include "pg/support/datum.h"
#include "pg/support/errors.h"

PG_FUNCTION_INFO_V1(timeid_ulid_encode);
PG_FUNCTION_INFO_V1(timeid_ulid_decode);
PG_FUNCTION_INFO_V1(timeid_ulid_try_decode);
PG_FUNCTION_INFO_V1(timeid_ulid_timestamp_text);
PG_FUNCTION_INFO_V1(timeid_ulid_timestamp_uuid);
PG_FUNCTION_INFO_V1(timeid_typeid_encode);
PG_FUNCTION_INFO_V1(timeid_typeid_decode);
PG_FUNCTION_INFO_V1(timeid_typeid_decode_expecting);
PG_FUNCTION_INFO_V1(timeid_typeid_try_decode);

#define ULID_HINT "A ULID is 26 digits and letters, without I, L, O and U."
#define PREFIX_HINT "A prefix consists of a-z, with underscores only inside it."
#define TYPEID_HINT                                                                                \
	"A TypeID is a prefix of a-z and inner underscores, then an underscore, then 26 digits and "   \
	"lower-case letters, without i, l, o and u."

static int
errdetail_outcome(TimeidSlice input, TimeidOutcome outcome)
{
	switch (outcome.status)
	{
		case TIMEID_BAD_CHARACTER:
			return errdetail_bad_character(input, outcome.offset);
		case TIMEID_PREFIX_TOO_LONG:
			return errdetail("The prefix is longer than %d characters.", TIMEID_TYPEID_MAX_PREFIX);
		case TIMEID_OUT_OF_RANGE:
			return errdetail("The id needs more than 128 bits: its first digit must be 0 to 7.");
		default:
			return errdetail("The id must have %d characters.", TIMEID_ULID_DIGITS);
	}
}

static raises void
report_bad_code(const char *kind, TimeidSlice code, TimeidOutcome outcome, const char *hint)
{
	ereport(ERROR,
			(errcode(outcome.status == TIMEID_OUT_OF_RANGE ? ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE
														   : ERRCODE_INVALID_TEXT_REPRESENTATION),
			 errmsg("invalid %s: \"%s\"", kind, clip_for_message(code)),
			 errdetail_outcome(code, outcome), errhint("%s", hint)));
}

static TimeidSlice
checked_prefix(TimeidSlice prefix)
{
	TimeidOutcome outcome = core_typeid_check_prefix(prefix);

	if (outcome.status != TIMEID_OK)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("invalid TypeID prefix: \"%s\"", clip_for_message(prefix)),
						errdetail_outcome(prefix, outcome), errhint(PREFIX_HINT)));
	return prefix;
}

static pg_uuid_t *
decode_typeid(TimeidSlice code, TimeidSlice *prefix)
{
	pg_uuid_t *id = new_uuid();
	TimeidOutcome outcome = core_typeid_decode(code, prefix, id->data);

	if (outcome.status != TIMEID_OK)
		report_bad_code("TypeID", code, outcome, TYPEID_HINT);
	return id;
}

Datum
timeid_ulid_encode(PG_FUNCTION_ARGS)
{
	text *code = new_varlena(TIMEID_ULID_DIGITS);

	core_ulid_encode(PG_GETARG_UUID_P(0)->data, VARDATA(code));
	PG_RETURN_TEXT_P(code);
}

Datum
timeid_ulid_decode(PG_FUNCTION_ARGS)
{
	TimeidSlice code = PG_GETARG_SLICE(0);
	pg_uuid_t *id = new_uuid();
	TimeidOutcome outcome = core_ulid_decode(code, id->data);

	if (outcome.status != TIMEID_OK)
		report_bad_code("ULID", code, outcome, ULID_HINT);
	PG_RETURN_UUID_P(id);
}

Datum
timeid_ulid_try_decode(PG_FUNCTION_ARGS)
{
	pg_uuid_t *id = new_uuid();

	if (core_ulid_decode(PG_GETARG_SLICE(0), id->data).status != TIMEID_OK)
		PG_RETURN_NULL();
	PG_RETURN_UUID_P(id);
}

Datum
timeid_ulid_timestamp_text(PG_FUNCTION_ARGS)
{
	TimeidSlice code = PG_GETARG_SLICE(0);
	TimeidAnyId id;
	TimeidOutcome outcome = core_ulid_decode(code, id.uuid);

	/* A UUID lands here too, as an untyped literal or a driver's string. */
	if (outcome.status != TIMEID_OK &&
		!(core_parse_id(code, &id).status == TIMEID_OK && id.is_uuid))
		report_bad_code("ULID", code, outcome, ULID_HINT);
	PG_RETURN_TIMESTAMPTZ(unix_ms_to_timestamp(core_ulid_time(id.uuid)));
}

Datum
timeid_ulid_timestamp_uuid(PG_FUNCTION_ARGS)
{
	PG_RETURN_TIMESTAMPTZ(unix_ms_to_timestamp(core_ulid_time(PG_GETARG_UUID_P(0)->data)));
}

Datum
timeid_typeid_encode(PG_FUNCTION_ARGS)
{
	TimeidSlice prefix = checked_prefix(PG_GETARG_SLICE(0));
	text *code = new_varlena(prefix.size + 1 + TIMEID_ULID_DIGITS);
	size_t length = core_typeid_encode(prefix, PG_GETARG_UUID_P(1)->data, VARDATA(code));

	SET_VARSIZE(code, VARHDRSZ + length);
	PG_RETURN_TEXT_P(code);
}

Datum
timeid_typeid_decode(PG_FUNCTION_ARGS)
{
	TimeidSlice prefix;

	PG_RETURN_UUID_P(decode_typeid(PG_GETARG_SLICE(0), &prefix));
}

Datum
timeid_typeid_decode_expecting(PG_FUNCTION_ARGS)
{
	TimeidSlice expected = checked_prefix(PG_GETARG_SLICE(1));
	TimeidSlice prefix;
	pg_uuid_t *id = decode_typeid(PG_GETARG_SLICE(0), &prefix);

	if (!slices_equal(prefix, expected))
		ereport(ERROR, (errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
						errmsg("TypeID has prefix \"%s\", not \"%s\"", clip_for_message(prefix),
							   clip_for_message(expected))));
	PG_RETURN_UUID_P(id);
}

Datum
timeid_typeid_try_decode(PG_FUNCTION_ARGS)
{
	TimeidSlice expected = checked_prefix(PG_GETARG_SLICE(1));
	TimeidSlice prefix;
	pg_uuid_t *id = new_uuid();

	if (core_typeid_decode(PG_GETARG_SLICE(0), &prefix, id->data).status != TIMEID_OK ||
		!slices_equal(prefix, expected))
		PG_RETURN_NULL();
	PG_RETURN_UUID_P(id);
}
