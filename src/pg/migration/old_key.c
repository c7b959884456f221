#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "pg/migration/old_key.h"

Oid
lookup_type(Oid key_type)
{
	switch (key_type)
	{
		case INT2OID:
		case INT4OID:
		case INT8OID:
			return INT8OID;
		case VARCHAROID:
			return TEXTOID;
		case TEXTOID:
		case BPCHAROID:
		case UUIDOID:
			return key_type;
		default:
			return InvalidOid;
	}
}

bool
is_text_type(Oid type)
{
	return type == TEXTOID || type == VARCHAROID || type == BPCHAROID;
}

bool
can_link(Oid type, Oid key_type)
{
	return is_text_type(key_type) ? is_text_type(type) : lookup_type(type) == lookup_type(key_type);
}

Datum
widened(Datum value, Oid type)
{
	if (type == INT2OID)
		return Int64GetDatum(DatumGetInt16(value));
	return type == INT4OID ? Int64GetDatum(DatumGetInt32(value)) : value;
}

OldKey
old_key(Datum value, Oid type, Oid key_type)
{
	char digits[MAXINT8LEN + 1];

	if (is_text_type(key_type))
	{
		/* Spaces at the end of a character(n) do not count. */
		text *spelled = type == BPCHAROID || key_type == BPCHAROID
							? DatumGetTextP(DirectFunctionCall1(rtrim1, value))
							: DatumGetTextPCopy(value);

		return (OldKey){PointerGetDatum(spelled), spelled};
	}
	if (is_text_type(type))
		value = DirectFunctionCall1(key_type == UUIDOID ? uuid_in : int8in,
									CStringGetDatum(TextDatumGetCString(value)));
	if (key_type == UUIDOID)
		return (OldKey){value,
						cstring_to_text(DatumGetCString(DirectFunctionCall1(uuid_out, value)))};

	value = widened(value, type);
	pg_lltoa(DatumGetInt64(value), digits);
	return (OldKey){value, cstring_to_text(digits)};
}
