#include "postgres.h"

#include "catalog/pg_type.h"
#include "port/pg_bswap.h"

#include "pg/rewrite/bounds.h"
#include "pg/support/datum.h"

int
range_of_key(const bytea *bounds, Datum key, Oid type)
{
	uint64 number = type == INT8OID ? pg_hton64(DatumGetInt64(key)) : 0;
	const void *bytes = type == INT8OID ? (void *) &number : DatumGetUUIDP(key)->data;
	size_t size = type == INT8OID ? sizeof(number) : UUID_LEN;
	size_t passed = 0;
	size_t end = VARSIZE_ANY_EXHDR(bounds) / size;

	/* No range of times holds one, and as bytes it would be the greatest. */
	if (type == INT8OID && DatumGetInt64(key) < 0)
		return NO_RANGE;
	while (passed < end)
	{
		size_t middle = (passed + end) / 2;

		if (memcmp(VARDATA_ANY(bounds) + middle * size, bytes, size) <= 0)
			passed = middle + 1;
		else
			end = middle;
	}
	return passed % 2 == 1 ? (int) (passed / 2) : NO_RANGE;
}
