/*
 * Leases on worker ids, for applications that generate Snowflakes themselves.
 *
 * Whoever changes a worker id's row holds that id's lock until the transaction ends, and reads the
 * row afresh once it has the lock. The table is reached directly, so callers need no privilege on
 * it and no SQL runs with more rights than theirs.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "pg/datum.h"
#include "pg/members.h"
#include "pg/settings.h"
#include "pg/shared.h"
#include "pg/snowflake.h"

PG_FUNCTION_INFO_V1(timeid_snowflake_worker_acquire);
PG_FUNCTION_INFO_V1(timeid_snowflake_worker_renew);
PG_FUNCTION_INFO_V1(timeid_snowflake_worker_release);

#define WORKER_IDS (TIMEID_MAX_WORKER_ID + 1)
#define MAX_HOLDER_BYTES 1024

enum
{
	COLUMN_WORKER_ID,
	COLUMN_HOLDER,
	COLUMN_EXPIRES_AT,
	COLUMN_COUNT
};

typedef struct Lease
{
	ItemPointerData row; /* invalid if the id was never leased */
	TimestampTz expires_at;
	bool is_holders;
} Lease;

/* The table as one holder sees it. */
typedef struct Leases
{
	Relation table;
	text *holder;
	Lease of[WORKER_IDS];
} Leases;

static Leases *
open_leases(FunctionCallInfo fcinfo, const char *command, text *holder)
{
	Leases *leases = palloc(sizeof(Leases));

	PreventCommandIfReadOnly(command);
	if (VARSIZE_ANY_EXHDR(holder) == 0)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("holder must not be empty")));
	if (VARSIZE_ANY_EXHDR(holder) > MAX_HOLDER_BYTES)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("holder must not be longer than %d bytes", MAX_HOLDER_BYTES)));

	leases->holder = holder;
	leases->table =
		table_open(lock_member_relation(fcinfo->flinfo->fn_oid, "snowflake_worker_leases"), NoLock);
	if (RelationGetNumberOfAttributes(leases->table) != COLUMN_COUNT)
		elog(ERROR, "the columns of snowflake_worker_leases have been changed");
	return leases;
}

static void
close_leases(Leases *leases)
{
	table_close(leases->table, NoLock);
	pfree(leases);
}

/* The latest rows, whatever the transaction's isolation level. */
static void
read_leases(Leases *leases)
{
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	SysScanDesc scan = systable_beginscan(leases->table, InvalidOid, false, snapshot, 0, NULL);
	TimeidSlice holder = varlena_slice(leases->holder);
	HeapTuple tuple;

	for (int id = 0; id < WORKER_IDS; id++)
		leases->of[id] = (Lease){.expires_at = DT_NOBEGIN};

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Datum values[COLUMN_COUNT];
		bool nulls[COLUMN_COUNT];
		TimeidSlice theirs;

		heap_deform_tuple(tuple, RelationGetDescr(leases->table), values, nulls);
		theirs = varlena_slice(DatumGetTextPP(values[COLUMN_HOLDER]));
		leases->of[checked_worker_id(DatumGetInt32(values[COLUMN_WORKER_ID]))] =
			(Lease){tuple->t_self, DatumGetTimestampTz(values[COLUMN_EXPIRES_AT]),
					slices_equal(theirs, holder)};
	}
	systable_endscan(scan);
	UnregisterSnapshot(snapshot);
}

static void
write_lease(Leases *leases, int id, TimestampTz expires_at)
{
	Datum values[] = {Int32GetDatum(id), PointerGetDatum(leases->holder),
					  TimestampTzGetDatum(expires_at)};
	bool nulls[COLUMN_COUNT] = {false};
	HeapTuple tuple = heap_form_tuple(RelationGetDescr(leases->table), values, nulls);

	if (ItemPointerIsValid(&leases->of[id].row))
		CatalogTupleUpdate(leases->table, &leases->of[id].row, tuple);
	else
		CatalogTupleInsert(leases->table, tuple);
	CommandCounterIncrement();

	/* A lease that a crash could take back would be given out twice. */
	ForceSyncCommit();
}

static bool
lock_and_read(Leases *leases, int id, bool wait)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, RelationRelationId, RelationGetRelid(leases->table), id);
	if (LockAcquire(&tag, ExclusiveLock, false, !wait) == LOCKACQUIRE_NOT_AVAIL)
		return false;
	read_leases(leases);
	return true;
}

static bool
lock_if_held(Leases *leases, int id)
{
	return lock_and_read(leases, id, true) && leases->of[id].is_holders &&
		   leases->of[id].expires_at > GetCurrentTimestamp();
}

static TimestampTz
expiry_after(Datum ttl)
{
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz expiry = add_interval(now, ttl);

	if (TIMESTAMP_NOT_FINITE(expiry))
		ereport(ERROR,
				(errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE), errmsg("ttl must be finite")));
	if (expiry <= now)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("ttl must be greater than zero")));
	return expiry;
}

/* The next holder's clock may be this far behind the last one's. */
static TimestampTz
skew_ago(void)
{
	return GetCurrentTimestamp() - checked_settings(ERROR)->max_skew_ms * USECS_PER_MSEC;
}

static void
mark_range(bool *ids, int64 first, int count)
{
	for (int64 id = first; id < Min(first + count, WORKER_IDS); id++)
		ids[id] = true;
}

/* Every id that some connection to this server may generate with, or has just now. */
static void
find_server_workers(Oid caller, bool *is_servers)
{
	TimeidIdentity ours = checked_settings(ERROR)->identity;
	int64 recently = timestamp_to_unix_ms(skew_ago());
	Datum stored = OidFunctionCall0(find_member_function(caller, "_timeid_stored_workers"));
	ArrayIterator iterator = array_create_iterator(DatumGetArrayTypeP(stored), 0, NULL);
	Datum stored_id;
	bool is_null;
	int64 first;

	for (int id = 0; id < WORKER_IDS; id++)
		is_servers[id] = core_generator_has_used(shared_lifetime(), id, recently);
	mark_range(is_servers, ours.worker_id, ours.worker_count);
	if (environment_worker(ours.worker_count, &first))
		mark_range(is_servers, first, ours.worker_count);
	while (array_iterate(iterator, &stored_id, &is_null))
		mark_range(is_servers, DatumGetInt32(stored_id), 1);
}

Datum
timeid_snowflake_worker_acquire(PG_FUNCTION_ARGS)
{
	Leases *leases = open_leases(fcinfo, "snowflake_worker_acquire()", PG_GETARG_TEXT_PP(0));
	TimestampTz expiry = expiry_after(PG_GETARG_DATUM(1));
	TimestampTz reusable_before = skew_ago();
	bool is_servers[WORKER_IDS];

	find_server_workers(fcinfo->flinfo->fn_oid, is_servers);
	read_leases(leases);

	/* From the top, because servers are usually numbered from the bottom. */
	for (int id = TIMEID_MAX_WORKER_ID; id >= 0; id--)
	{
		if (!is_servers[id] && leases->of[id].expires_at < reusable_before &&
			lock_and_read(leases, id, false) && leases->of[id].expires_at < reusable_before)
		{
			write_lease(leases, id, expiry);
			close_leases(leases);
			PG_RETURN_INT32(id);
		}
	}
	ereport(
		ERROR,
		(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), errmsg("no worker id is free"),
		 errdetail("Each is the server's, is leased, or was in use within timeid.max_clock_skew."),
		 errhint("See snowflake_worker_leases. Release a lease, or wait for one to expire.")));
}

Datum
timeid_snowflake_worker_renew(PG_FUNCTION_ARGS)
{
	int id = checked_worker_id(PG_GETARG_INT32(0));
	Leases *leases = open_leases(fcinfo, "snowflake_worker_renew()", PG_GETARG_TEXT_PP(1));
	TimestampTz expiry = expiry_after(PG_GETARG_DATUM(2));
	bool is_servers[WORKER_IDS];

	find_server_workers(fcinfo->flinfo->fn_oid, is_servers);
	if (is_servers[id] || !lock_if_held(leases, id))
		ereport(
			ERROR,
			(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			 errmsg("\"%s\" holds no lease on worker id %d", text_to_cstring(leases->holder), id),
			 is_servers[id] ? errdetail("The id is now the server's.")
							: errdetail("The lease has expired, was released, or is another's."),
			 errhint("Stop generating with this worker id, and call snowflake_worker_acquire().")));

	/* Never shorter: the holder may still be counting on the expiry it was told before. */
	expiry = Max(expiry, leases->of[id].expires_at);
	write_lease(leases, id, expiry);
	close_leases(leases);
	PG_RETURN_TIMESTAMPTZ(expiry);
}

Datum
timeid_snowflake_worker_release(PG_FUNCTION_ARGS)
{
	int id = checked_worker_id(PG_GETARG_INT32(0));
	Leases *leases = open_leases(fcinfo, "snowflake_worker_release()", PG_GETARG_TEXT_PP(1));
	bool was_held = lock_if_held(leases, id);

	/* The row stays, so that the id waits out the skew like one that expired. */
	if (was_held)
		write_lease(leases, id, GetCurrentTimestamp());
	close_leases(leases);
	PG_RETURN_BOOL(was_held);
}
