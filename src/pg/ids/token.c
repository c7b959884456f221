/* Random tokens. */
#include "postgres.h"

#include <openssl/rand.h>

#include "common/base64.h"
#include "utils/builtins.h"

#include "bridge/ids/base62.h"
#include "pg/support/datum.h"
#include "pg/support/errors.h"
#include "pg/support/random.h"

PG_FUNCTION_INFO_V1(timeid_random_token);

#define MAX_TOKEN_BYTES 1024

/* `out` has room for twice the bytes, and for base64's padding. */
typedef size_t (*TokenEncoder)(TimeidSlice bytes, TimeidBuffer out);

static size_t
encode_hex(TimeidSlice bytes, TimeidBuffer out)
{
	return hex_encode(bytes.data, bytes.size, out.data);
}

/* RFC 4648, section 5, without padding. */
static size_t
encode_base64url(TimeidSlice bytes, TimeidBuffer out)
{
	int padded =
		pg_b64_encode((const void *) bytes.data, (int) bytes.size, out.data, (int) out.size);
	int length = 0;

	for (; length < padded && out.data[length] != '='; length++)
	{
		if (out.data[length] == '+')
			out.data[length] = '-';
		else if (out.data[length] == '/')
			out.data[length] = '_';
	}
	return length;
}

static size_t
encode_base62(TimeidSlice bytes, TimeidBuffer out)
{
	TimeidOutcome outcome = core_base62_encode_fixed_width(bytes, &out);

	if (outcome.status != TIMEID_OK)
		report_core_failure(outcome);
	return out.size;
}

static bool
is_named(TimeidSlice text, const char *name)
{
	return text.size == strlen(name) && pg_strncasecmp(text.data, name, text.size) == 0;
}

static TokenEncoder
find_encoder(TimeidSlice name)
{
	if (is_named(name, "hex"))
		return encode_hex;
	if (is_named(name, "base64url"))
		return encode_base64url;
	if (is_named(name, "base62"))
		return encode_base62;
	ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("unknown token encoding: \"%s\"", clip_for_message(name)),
					errhint("The encodings are hex, base64url and base62.")));
}

Datum
timeid_random_token(PG_FUNCTION_ARGS)
{
	int32 count = PG_GETARG_INT32(0);
	TokenEncoder encode = find_encoder(PG_GETARG_SLICE(1));
	char bytes[MAX_TOKEN_BYTES];
	size_t capacity;
	size_t length;
	text *token;

	if (count < 1 || count > MAX_TOKEN_BYTES)
		ereport(ERROR, (errcode(count < 1 ? ERRCODE_INVALID_PARAMETER_VALUE
										  : ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("bytes must be between 1 and %d, not %d", MAX_TOKEN_BYTES, count)));

	capacity = 2 * count + 2;
	token = new_varlena(capacity);
	/* What pg_strong_random calls, without first asking whether it is seeded: if not, it fails. */
	if (RAND_bytes((unsigned char *) bytes, count) != 1)
		report_no_randomness();
	length = encode((TimeidSlice){bytes, count}, (TimeidBuffer){VARDATA(token), capacity});
	explicit_bzero(bytes, count);

	SET_VARSIZE(token, VARHDRSZ + length);
	PG_RETURN_TEXT_P(token);
}
