/* Base62 codes for bigint, uuid, numeric and bytea. */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/numeric.h"

#include "bridge/ids/base62.h"
#include "pg/support/datum.h"
#include "pg/support/errors.h"

PG_FUNCTION_INFO_V1(timeid_base62_encode);
PG_FUNCTION_INFO_V1(timeid_base62_decode);
PG_FUNCTION_INFO_V1(timeid_base62_try_decode);
PG_FUNCTION_INFO_V1(timeid_base62_encode_uuid);
PG_FUNCTION_INFO_V1(timeid_base62_decode_uuid);
PG_FUNCTION_INFO_V1(timeid_base62_try_decode_uuid);
PG_FUNCTION_INFO_V1(timeid_base62_encode_numeric);
PG_FUNCTION_INFO_V1(timeid_base62_decode_numeric);
PG_FUNCTION_INFO_V1(timeid_base62_encode_bytea);
PG_FUNCTION_INFO_V1(timeid_base62_decode_bytea);

typedef TimeidOutcome (*Conversion)(TimeidSlice input, TimeidBuffer *out);

static raises void
report_over_limit(void)
{
	ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("value too large for base62"),
					errdetail("The limit is %d bytes, or %d characters of code.",
							  TIMEID_BASE62_MAX_BYTES, TIMEID_BASE62_MAX_DIGITS)));
}

static raises void
report_bad_number(const char *number)
{
	ereport(ERROR, (errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
					errmsg("number out of range for base62: %s",
						   clip_for_message((TimeidSlice){number, strlen(number)})),
					errdetail("Only whole numbers from 0 have a code.")));
}

static raises void
report_bad_code(TimeidSlice code, TimeidOutcome outcome, const char *type_name)
{
	if (outcome.status == TIMEID_EMPTY_TEXT || outcome.status == TIMEID_BAD_CHARACTER)
		ereport(ERROR, (errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
						errmsg("invalid base62 code: \"%s\"", clip_for_message(code)),
						outcome.status == TIMEID_EMPTY_TEXT
							? errdetail("The code is empty.")
							: errdetail_bad_character(code, outcome.offset),
						errhint("A code consists of 0-9, A-Z and a-z.")));
	if (outcome.status == TIMEID_OUT_OF_RANGE)
		ereport(ERROR, (errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
						errmsg("base62 code out of range for type %s: \"%s\"", type_name,
							   clip_for_message(code)),
						errhint("base62_decode_numeric() reads larger values.")));
	if (outcome.status == TIMEID_OVER_LIMIT)
		report_over_limit();
	report_core_failure(outcome);
}

/* No conversion more than doubles its input: a base62 digit is 1.8 decimal ones. */
static TimeidOutcome
convert(Conversion conversion, TimeidSlice input, struct varlena **result)
{
	size_t capacity = 2 * Min(input.size, (size_t) TIMEID_BASE62_MAX_DIGITS);
	TimeidBuffer buffer;
	TimeidOutcome outcome;

	*result = new_varlena(capacity);
	buffer = (TimeidBuffer){VARDATA(*result), capacity};
	outcome = conversion(input, &buffer);
	SET_VARSIZE(*result, VARHDRSZ + buffer.size);
	return outcome;
}

static struct varlena *
encode_large(Conversion conversion, TimeidSlice input)
{
	struct varlena *code;
	TimeidOutcome outcome = convert(conversion, input, &code);

	if (outcome.status == TIMEID_OUT_OF_RANGE)
		report_bad_number(pnstrdup(input.data, input.size));
	if (outcome.status == TIMEID_OVER_LIMIT)
		report_over_limit();
	if (outcome.status != TIMEID_OK)
		report_core_failure(outcome);
	return code;
}

static struct varlena *
decode_large(Conversion conversion, TimeidSlice code, const char *type_name)
{
	struct varlena *value;
	TimeidOutcome outcome = convert(conversion, code, &value);

	if (outcome.status != TIMEID_OK)
		report_bad_code(code, outcome, type_name);
	return value;
}

Datum
timeid_base62_encode(PG_FUNCTION_ARGS)
{
	int64 number = PG_GETARG_INT64(0);
	int32 min_width = PG_GETARG_INT32(1);
	text *code;
	size_t length;

	if (unlikely(number < 0))
		report_bad_number(psprintf("%lld", (long long) number));
	if (unlikely(min_width < 0))
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("min_width must not be negative")));
	if (unlikely(min_width > TIMEID_BASE62_MAX_DIGITS))
		report_over_limit();

	code = new_varlena(Max(min_width, TIMEID_BASE62_BIGINT_DIGITS));
	length = core_base62_encode(number, min_width, VARDATA(code));
	SET_VARSIZE(code, VARHDRSZ + length);
	PG_RETURN_TEXT_P(code);
}

Datum
timeid_base62_decode(PG_FUNCTION_ARGS)
{
	TimeidSlice code = PG_GETARG_SLICE(0);
	int64_t number;
	TimeidOutcome outcome = core_base62_decode(code, &number);

	if (unlikely(outcome.status != TIMEID_OK))
		report_bad_code(code, outcome, "bigint");
	PG_RETURN_INT64(number);
}

Datum
timeid_base62_try_decode(PG_FUNCTION_ARGS)
{
	int64_t number;

	if (core_base62_decode(PG_GETARG_SLICE(0), &number).status != TIMEID_OK)
		PG_RETURN_NULL();
	PG_RETURN_INT64(number);
}

Datum
timeid_base62_encode_uuid(PG_FUNCTION_ARGS)
{
	text *code = new_varlena(TIMEID_BASE62_UUID_DIGITS);

	core_base62_encode_uuid(PG_GETARG_UUID_P(0)->data, VARDATA(code));
	PG_RETURN_TEXT_P(code);
}

Datum
timeid_base62_decode_uuid(PG_FUNCTION_ARGS)
{
	TimeidSlice code = PG_GETARG_SLICE(0);
	pg_uuid_t *id = new_uuid();
	TimeidOutcome outcome = core_base62_decode_uuid(code, id->data);

	if (outcome.status != TIMEID_OK)
		report_bad_code(code, outcome, "uuid");
	PG_RETURN_UUID_P(id);
}

Datum
timeid_base62_try_decode_uuid(PG_FUNCTION_ARGS)
{
	pg_uuid_t *id = new_uuid();

	if (core_base62_decode_uuid(PG_GETARG_SLICE(0), id->data).status != TIMEID_OK)
		PG_RETURN_NULL();
	PG_RETURN_UUID_P(id);
}

Datum
timeid_base62_encode_numeric(PG_FUNCTION_ARGS)
{
	/* Normalizing drops a fraction of zeros, so that 12.00 counts as whole. */
	const char *decimal = numeric_normalize(PG_GETARG_NUMERIC(0));

	PG_RETURN_TEXT_P(
		encode_large(core_base62_encode_decimal, (TimeidSlice){decimal, strlen(decimal)}));
}

Datum
timeid_base62_decode_numeric(PG_FUNCTION_ARGS)
{
	text *decimal = decode_large(core_base62_decode_decimal, PG_GETARG_SLICE(0), "numeric");

	return DirectFunctionCall3(numeric_in, CStringGetDatum(text_to_cstring(decimal)),
							   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
}

Datum
timeid_base62_encode_bytea(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(encode_large(core_base62_encode_bytes, PG_GETARG_SLICE(0)));
}

Datum
timeid_base62_decode_bytea(PG_FUNCTION_ARGS)
{
	PG_RETURN_BYTEA_P(decode_large(core_base62_decode_bytes, PG_GETARG_SLICE(0), "bytea"));
}
