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
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "pg/snowflake/layout.h"
#include "pg/snowflake/stored_settings.h"
#include "pg/support/datum.h"
#include "pg/support/members.h"
#include "pg/support/row_writer.h"

PG_FUNCTION_INFO_V1(timeid_snowflake_worker_acquire_0_2);
PG_FUNCTION_INFO_V1(timeid_snowflake_worker_renew_0_2);
PG_FUNCTION_INFO_V1(timeid_snowflake_worker_release_0_2);

#define WORKER_IDS (TIMEID_MAX_WORKER_ID + 1)
#define MAX_HOLDER_BYTES 1024

enum
{
	COLUMN_WORKER_ID,
	COLUMN_HOLDER,
	COLUMN_EXPIRES_AT,
	COLUMN_COUNT
};

/* The table as one holder sees it. */
typedef struct Leases
{
	Relation table;
	text *holder;
	TimeidLease of[WORKER_IDS];
	ItemPointerData rows[WORKER_IDS]; /* invalid if the id was never leased */
} Leases;

static bool
has_our_columns(TupleDesc columns)
{
	static const Oid types[COLUMN_COUNT] = {INT4OID, TEXTOID, TIMESTAMPTZOID};

	if (columns->natts != COLUMN_COUNT)
		return false;
	for (int i = 0; i < COLUMN_COUNT; i++)
	{
		if (TupleDescAttr(columns, i)->atttypid != types[i] ||
			!TupleDescAttr(columns, i)->attnotnull)
			return false;
	}
	return true;
}

static Leases *
open_leases(FunctionCallInfo fcinfo, const char *command, text *holder)
{
	Leases *leases = palloc(sizeof(Leases));

	require_grant(fcinfo);
	PreventCommandIfReadOnly(command);
	if (VARSIZE_ANY_EXHDR(holder) == 0)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("holder must not be empty")));
	if (VARSIZE_ANY_EXHDR(holder) > MAX_HOLDER_BYTES)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("holder must not be longer than %d bytes", MAX_HOLDER_BYTES)));

	leases->holder = holder;
	leases->table = open_member_relation("snowflake_worker_leases", RELKIND_RELATION);
	if (!has_our_columns(RelationGetDescr(leases->table)))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("the columns of snowflake_worker_leases have been changed")));
	return leases;
}

static void
close_leases(Leases *leases)
{
	table_close(leases->table, NoLock);
	pfree(leases);
}

/*
 * The latest rows, at any isolation level, and without the predicate locks that would make holders
 * conflict under SERIALIZABLE. Only a row whose id is locked is sure to be seen exactly once.
 */
static void
read_leases(Leases *leases)
{
	SysScanDesc scan = systable_beginscan(leases->table, InvalidOid, false, SnapshotSelf, 0, NULL);
	TimeidSlice holder = varlena_slice(leases->holder);
	HeapTuple tuple;

	memset(leases->of, 0, sizeof(leases->of));
	memset(leases->rows, 0, sizeof(leases->rows));
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Datum values[COLUMN_COUNT];
		bool nulls[COLUMN_COUNT];
		TimeidSlice theirs;
		int id;

		heap_deform_tuple(tuple, RelationGetDescr(leases->table), values, nulls);
		id = checked_worker_id(DatumGetInt32(values[COLUMN_WORKER_ID]));
		theirs = varlena_slice(DatumGetTextPP(values[COLUMN_HOLDER]));
		leases->of[id] = (TimeidLease){true, slices_equal(theirs, holder),
									   DatumGetTimestampTz(values[COLUMN_EXPIRES_AT])};
		leases->rows[id] = tuple->t_self;
	}
	systable_endscan(scan);
}

static void
write_lease(Leases *leases, int id, TimestampTz expires_at)
{
	Datum values[] = {Int32GetDatum(id), PointerGetDatum(leases->holder),
					  TimestampTzGetDatum(expires_at)};
	bool nulls[COLUMN_COUNT] = {false};
	RowWriter *writer = begin_writing(leases->table);

	ExecForceStoreHeapTuple(heap_form_tuple(RelationGetDescr(leases->table), values, nulls),
							writer->slot, true);
	if (!ItemPointerIsValid(&leases->rows[id]))
		insert_row(writer);
	else if (!replace_row(writer, &leases->rows[id], true))
		elog(ERROR, "the lease on worker id %d was changed by other means", id);
	end_writing(writer);
	CommandCounterIncrement();

	/* A lease that a crash could take back would be given out twice. */
	ForceSyncCommit();
}

static LOCKTAG
lock_tag(const Leases *leases, int id)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, RelationRelationId, RelationGetRelid(leases->table), id);
	return tag;
}

/* These two keep the lock only for a caller that will write, so that nobody else holds one up. */

static bool
lock_if_held(Leases *leases, int id)
{
	LOCKTAG tag = lock_tag(leases, id);

	LockAcquire(&tag, ExclusiveLock, false, false);
	read_leases(leases);
	if (core_lease_is_held(&leases->of[id], GetCurrentTimestamp()))
		return true;
	LockRelease(&tag, ExclusiveLock, false);
	return false;
}

static bool
lock_if_free(Leases *leases, const TimeidServer *server, int id)
{
	LOCKTAG tag = lock_tag(leases, id);
	int choice;

	if (LockAcquire(&tag, ExclusiveLock, false, true) == LOCKACQUIRE_NOT_AVAIL)
		return false;
	read_leases(leases);
	if (core_lease_choose(server, leases->of, id, GetCurrentTimestamp(), &choice) && choice == id)
		return true;
	LockRelease(&tag, ExclusiveLock, false);
	return false;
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

Datum
timeid_snowflake_worker_acquire_0_2(PG_FUNCTION_ARGS)
{
	Leases *leases = open_leases(fcinfo, "snowflake_worker_acquire()", PG_GETARG_TEXT_PP(0));
	TimestampTz expiry = expiry_after(PG_GETARG_DATUM(1));
	TimeidServer server = describe_server();

	read_leases(leases);
	for (int id = TIMEID_MAX_WORKER_ID;
		 core_lease_choose(&server, leases->of, id, GetCurrentTimestamp(), &id); id--)
	{
		CHECK_FOR_INTERRUPTS();
		if (lock_if_free(leases, &server, id))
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
timeid_snowflake_worker_renew_0_2(PG_FUNCTION_ARGS)
{
	Leases *leases = open_leases(fcinfo, "snowflake_worker_renew()", PG_GETARG_TEXT_PP(1));
	int id = checked_worker_id(PG_GETARG_INT32(0));
	TimestampTz expiry = expiry_after(PG_GETARG_DATUM(2));
	TimeidServer server = describe_server();
	bool server_has_it = core_server_has_worker(&server, id);

	if (server_has_it || !lock_if_held(leases, id))
		ereport(
			ERROR,
			(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			 errmsg("\"%s\" holds no lease on worker id %d", text_to_cstring(leases->holder), id),
			 server_has_it ? errdetail("The id is now the server's.")
						   : errdetail("The lease has expired, was released, or is another's."),
			 errhint("Stop generating with this worker id, and call snowflake_worker_acquire().")));

	/* Never shorter: the holder may still be counting on the expiry it was told before. */
	expiry = Max(expiry, leases->of[id].expires_at);
	write_lease(leases, id, expiry);
	close_leases(leases);
	PG_RETURN_TIMESTAMPTZ(expiry);
}

Datum
timeid_snowflake_worker_release_0_2(PG_FUNCTION_ARGS)
{
	Leases *leases = open_leases(fcinfo, "snowflake_worker_release()", PG_GETARG_TEXT_PP(1));
	int id = checked_worker_id(PG_GETARG_INT32(0));
	bool was_held = lock_if_held(leases, id);

	/* The row stays, so that the id waits out the skew like one that expired. */
	if (was_held)
		write_lease(leases, id, GetCurrentTimestamp());
	close_leases(leases);
	PG_RETURN_BOOL(was_held);
}
