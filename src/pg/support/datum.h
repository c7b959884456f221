/* Conversions between PostgreSQL's values and the bridge's. */
#ifndef TIMEID_PG_SUPPORT_DATUM_H
#define TIMEID_PG_SUPPORT_DATUM_H

#include "datatype/timestamp.h"
#include "fmgr.h"
#include "utils/uuid.h"

#include "bridge/support/api.h"
#include "pg/support/compat.h"

#define USECS_PER_MSEC INT64CONST(1000)
#define POSTGRES_EPOCH_UNIX_MS ((POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * INT64CONST(86400000))

/* A text or bytea argument. */
#define PG_GETARG_SLICE(n) varlena_slice(PG_GETARG_VARLENA_PP(n))

static inline TimeidSlice
varlena_slice(const struct varlena *value)
{
	return (TimeidSlice){VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
}

static inline bool
slices_equal(TimeidSlice a, TimeidSlice b)
{
	return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static inline struct varlena *
new_varlena(size_t length)
{
	struct varlena *value = palloc(VARHDRSZ + length);

	SET_VARSIZE(value, VARHDRSZ + length);
	return value;
}

static inline pg_uuid_t *
new_uuid(void)
{
	return palloc(sizeof(pg_uuid_t));
}

/* Rounds down. The infinities become times that no id can hold. */
static inline int64
timestamp_to_unix_ms(TimestampTz time)
{
	return time / USECS_PER_MSEC - (time % USECS_PER_MSEC < 0) + POSTGRES_EPOCH_UNIX_MS;
}

static inline TimestampTz
unix_ms_to_timestamp(int64 unix_ms)
{
	return (unix_ms - POSTGRES_EPOCH_UNIX_MS) * USECS_PER_MSEC;
}

extern TimestampTz add_interval(TimestampTz time, Datum interval);

/* The single row of a function with OUT arguments. */
extern Datum result_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls);

/* The same bytes whatever the database's encoding, for hashing. */
extern TimeidSlice slice_to_utf8(TimeidSlice text);

#endif
