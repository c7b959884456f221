#include "postgres.h"

#include <ctype.h>

#include "utils/builtins.h"

#include "pg/migration/uuid_text.h"
#include "pg/support/datum.h"

#define UUID_DIGITS 32

Datum
uuid_in_text(Datum spelled)
{
	TimeidSlice text = varlena_slice(PG_DETOAST_DATUM_PACKED(spelled));

	while (text.size > 0 && text.data[text.size - 1] == ' ')
		text.size--;
	if (text.size != UUID_TEXT_LENGTH && text.size != UUID_DIGITS)
		return (Datum) 0;
	for (size_t i = 0; i < text.size; i++)
	{
		bool is_dash = text.size == UUID_TEXT_LENGTH && (i == 8 || i == 13 || i == 18 || i == 23);

		if (is_dash ? text.data[i] != '-' : !isxdigit((unsigned char) text.data[i]))
			return (Datum) 0;
	}
	return DirectFunctionCall1(uuid_in, CStringGetDatum(pnstrdup(text.data, text.size)));
}

Datum
spelled_like(Datum spelled, Datum uuid)
{
	char *result = TextDatumGetCString(spelled);
	bool is_upper_case = strpbrk(result, "ABCDEF") != NULL;
	char digits[UUID_DIGITS];
	const char *next = digits;

	hex_encode((const char *) DatumGetUUIDP(uuid)->data, UUID_LEN, digits);
	for (char *place = result; *place != '\0'; place++)
	{
		if (isxdigit((unsigned char) *place))
			*place = (char) (is_upper_case ? pg_ascii_toupper(*next++) : *next++);
	}
	return CStringGetTextDatum(result);
}
