#include "postgres.h"

#include "catalog/pg_type.h"
#include "port/pg_bswap.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "bridge/ids/uuidv7.h"
#include "pg/migration/new_keys.h"
#include "pg/migration/uuid_text.h"
#include "pg/support/datum.h"
#include "pg/support/relations.h"

PG_FUNCTION_INFO_V1(timeid_dangling_link);

extern Datum timeid_ulid_decode(PG_FUNCTION_ARGS);

#define ULID_LENGTH 26

/* Few enough that the version's place stays 0. */
#define DANGLING_HASH_BYTES 9

Datum
parsed_key(Datum value, Oid type)
{
	OldKey key = old_key(value, type, TEXTOID);

	if (VARSIZE_ANY_EXHDR(key.text) == ULID_LENGTH)
		return DirectFunctionCall1(timeid_ulid_decode, key.value);
	return DirectFunctionCall1(uuid_in, CStringGetDatum(text_to_cstring(key.text)));
}

static bool
stays(const KeyTimes *keys, const OldKey *key, Datum *new_key)
{
	int64_t time;

	if (VARSIZE_ANY_EXHDR(key->text) != UUID_TEXT_LENGTH ||
		strcmp(keys->plan->scheme, "uuidv7_mixed") != 0)
		return false;
	*new_key = keys->key_type == UUIDOID ? key->value : uuid_in_text(PointerGetDatum(key->text));
	return *new_key != (Datum) 0 && core_uuidv7_time(DatumGetUUIDP(*new_key)->data, &time);
}

static Datum
derived_key(const KeyTimes *keys, const OldKey *key, TimestampTz time)
{
	int64 unix_ms = timestamp_to_unix_ms(time);
	pg_uuid_t *id = new_uuid();
	text *salted = key->text;
	TimeidOutcome outcome;

	if (strcmp(keys->plan->scheme, "uuidv7_ordered") == 0)
	{
		if (!core_uuidv7_ordered(unix_ms, DatumGetInt64(key->value), id->data))
			elog(ERROR, "the time of a key is out of range");
		return UUIDPGetDatum(id);
	}
	if (VARSIZE(keys->plan->salt) > VARHDRSZ)
		salted = DatumGetTextP(DirectFunctionCall2(textcat, PointerGetDatum(keys->plan->salt),
												   PointerGetDatum(salted)));
	outcome = core_uuidv7_derive(unix_ms, slice_to_utf8(varlena_slice(salted)), id->data);
	if (outcome.status != TIMEID_OK)
		report_core_failure(outcome);
	return UUIDPGetDatum(id);
}

Datum
new_key_of_row(KeyTimes *keys, const TupleTableSlot *row)
{
	OldKey key = key_of_row(keys, row);
	Datum new_key;

	if (stays(keys, &key, &new_key))
		return new_key;
	return derived_key(keys, &key, time_of_own_key(keys, &key, row));
}

bool
find_new_key(KeyTimes *keys, const OldKey *key, Datum *new_key)
{
	TimestampTz time;

	if (stays(keys, key, new_key))
		return true;
	time = time_of_linked_key(keys, key);
	if (time != NO_TIME)
		*new_key = derived_key(keys, key, time);
	return time != NO_TIME;
}

Datum
dangling_link(const OldKey *key, Oid key_type)
{
	pg_uuid_t *id = palloc0(sizeof(pg_uuid_t));

	if (key_type == UUIDOID)
		*id = *DatumGetUUIDP(key->value);
	else if (is_text_type(key_type))
	{
		bytea *hash = DatumGetByteaP(DirectFunctionCall1(sha256_bytea, key->value));

		memcpy(id->data + UUID_LEN - DANGLING_HASH_BYTES, VARDATA(hash), DANGLING_HASH_BYTES);
	}
	else
	{
		uint64 number = pg_hton64(DatumGetInt64(key->value));

		memcpy(id->data + UUID_LEN - sizeof(number), &number, sizeof(number));
	}
	return UUIDPGetDatum(id);
}

/* dangling_link(old key) */
Datum
timeid_dangling_link(PG_FUNCTION_ARGS)
{
	Oid type = get_fn_expr_argtype(fcinfo->flinfo, 0);
	OldKey key;

	if (!OidIsValid(lookup_type(type)))
		ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH),
						errmsg("a key cannot be of type %s", format_type_be(type))));
	key = old_key(PG_GETARG_DATUM(0), type, type);
	return dangling_link(&key, type);
}

void
report_missing_key(const KeyTimes *keys, const OldKey *key, Relation table, AttrNumber link)
{
	ereport(
		ERROR,
		(errcode(ERRCODE_FOREIGN_KEY_VIOLATION),
		 errmsg("%s.%s points at %s = %s, but %s has no such row",
				qualified_name(RelationGetRelid(table)),
				quote_identifier(get_attname(RelationGetRelid(table), link, false)),
				quote_identifier(get_attname(keys->plan->table, keys->plan->key_column, false)),
				text_to_cstring(key->text), qualified_name(keys->plan->table)),
		 errdetail("It was written while its foreign key was not enforced. Nothing was changed."),
		 errhint("Insert the missing row, or delete the one that points at it. "
				 "Then repeat the call, or ask for the plan again.")));
}
