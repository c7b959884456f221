#include "postgres.h"

#include "mb/pg_wchar.h"

#include "pg/support/errors.h"

#define MAX_QUOTED_BYTES 100

static int
clipped_length(TimeidSlice input)
{
	/* Such bytes reach the client unconverted, so they must end where its characters do. */
	int encoding =
		GetDatabaseEncoding() == PG_SQL_ASCII ? pg_get_client_encoding() : GetDatabaseEncoding();

	return pg_encoding_mbcliplen(encoding, input.data, (int) input.size, MAX_QUOTED_BYTES);
}

char *
clip_for_message(TimeidSlice input)
{
	if (input.size <= MAX_QUOTED_BYTES)
		return pnstrdup(input.data, input.size);
	return psprintf("%s...", pnstrdup(input.data, clipped_length(input)));
}

int
errdetail_bad_character(TimeidSlice input, size_t offset)
{
	const char *character = input.data + offset;
	unsigned char first_byte = (unsigned char) *character;
	int position = pg_mbstrlen_with_len(input.data, (int) offset) + 1;
	int length = pg_encoding_mblen(GetDatabaseEncoding(), character);

	if (first_byte < ' ' || first_byte == 0x7F)
		return errdetail("Control character U+%04X at position %d is not allowed.", first_byte,
						 position);

	/* Pasted text brings characters that are invisible, or that look like ASCII. */
	if (IS_HIGHBIT_SET(first_byte) && GetDatabaseEncoding() == PG_UTF8)
		return errdetail("Character \"%s\" (U+%04X) at position %d is not allowed.",
						 pnstrdup(character, length),
						 utf8_to_unicode((const unsigned char *) character), position);

	/* On its own, such a byte may not be valid in the client's encoding. */
	if (IS_HIGHBIT_SET(first_byte) && GetDatabaseEncoding() == PG_SQL_ASCII)
		return errdetail("Byte 0x%02X at position %d is not allowed.", first_byte, position);

	return errdetail("Character \"%s\" at position %d is not allowed.", pnstrdup(character, length),
					 position);
}

void
report_core_failure(TimeidOutcome outcome)
{
	if (outcome.status == TIMEID_OUT_OF_MEMORY)
		ereport(ERROR, (errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory")));
	if (outcome.status == TIMEID_CRYPTO_FAILURE)
		ereport(ERROR, (errcode(ERRCODE_SYSTEM_ERROR), errmsg("OpenSSL call failed"),
						errhint("The server's OpenSSL configuration must offer AES and SHA-256.")));
	elog(ERROR, "unexpected status %d from the timeid core", (int) outcome.status);
}
