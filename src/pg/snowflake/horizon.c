/* snowflake_horizon(), and who holds it back. core/snowflake/horizon.hpp says what it is made of.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "storage/proc.h"
#include "tcop/pquery.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "pg/snowflake/clock.h"
#include "pg/snowflake/fence.h"
#include "pg/snowflake/holders.h"
#include "pg/snowflake/horizon.h"
#include "pg/snowflake/identity.h"
#include "pg/snowflake/layout.h"
#include "pg/snowflake/shared.h"
#include "pg/support/datum.h"

PG_FUNCTION_INFO_V1(timeid_snowflake_horizon);
PG_FUNCTION_INFO_V1(timeid_snowflake_horizon_holders);

/* Snapshots only ever see more, so within a transaction these two tell them apart. */
typedef struct CachedHorizon
{
	uint32 transaction;
	TransactionId xmax;
	uint32 running;
	TimestampTz statement;
	int64 horizon;
} CachedHorizon;

static int64
first_id_of(int64 time)
{
	int64_t id = 0;

	/* Before the first millisecond that is 0. After the last, nothing can be issued at all. */
	if (!core_snowflake_pack(&(TimeidSnowflakeParts){time, 0, 0, 0}, &id) &&
		time > unpack_snowflake(0).time)
		return PG_INT64_MAX;
	return id;
}

/* A dump brings rows, but no fence. Only then does a reader write it: its clock could be wrong. */
static void
start_fence(void)
{
	int64 now = timestamp_to_unix_ms(GetCurrentTimestamp());

	if (first_id_of(now) == 0 || first_id_of(now) == PG_INT64_MAX)
		return;
	advance_fence(now);
	core_generator_raise_floor(generator_state(), now);
}

/* A millisecond below which this database will issue no more ids, even after a crash. */
static int64
raise_floor_past_issued_ids(void)
{
	int64_t sleep_ns;
	int64 last_used = core_horizon_last_used(generator_state(), &sleep_ns);
	int64 floor = core_generator_floor(generator_state());
	int64 reserved;
	bool is_adopted = read_fence(last_used, &reserved);

	if (reserved <= unpack_snowflake(0).time)
	{
		start_fence();
		is_adopted = read_fence(last_used, &reserved);
	}
	if (!is_adopted)
	{
		/* It binds the generator only once it is adopted, and may be overwritten before that. */
		floor = Min(reserved, timestamp_to_unix_ms(GetCurrentTimestamp()));
		core_generator_raise_floor(generator_state(), floor);
		return floor;
	}
	if (floor <= last_used)
	{
		if (sleep_ns > 0)
			sleep_nanoseconds(sleep_ns);
		floor = core_horizon_floor_for(shared_history(), last_used, current_max_skew_ms());
		core_generator_raise_floor(generator_state(), Min(floor, reserved));
	}
	return Min(core_generator_floor(generator_state()), reserved);
}

static int64
find_horizon(Oid caller, Snapshot snapshot)
{
	int64 floor;
	int64 held;

	if (RecoveryInProgress() || snapshot->takenDuringRecovery)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("%s() cannot be known on a standby", get_func_name(caller)),
				 errhint("Have the primary keep it in a one-row table, and read that here.")));
	floor = raise_floor_past_issued_ids();
	held = earliest_held(snapshot);
	return first_id_of(Min(floor, held));
}

static bool
is_for_same_snapshot(const CachedHorizon *a, const CachedHorizon *b)
{
	return a->transaction == b->transaction && a->xmax == b->xmax && a->running == b->running;
}

/*
 * A scan that saw the horizon move would take a row and leave out an earlier one. So all calls in a
 * statement get one answer for each snapshot. The most recently used come first.
 */
static CachedHorizon
horizon_for_statement(Oid caller, Snapshot snapshot, CachedHorizon wanted)
{
	static CachedHorizon recent[8];
	size_t place = 0;

	while (place < lengthof(recent) && !(is_for_same_snapshot(&recent[place], &wanted) &&
										 recent[place].statement == wanted.statement))
		place++;
	wanted.horizon =
		place < lengthof(recent) ? recent[place].horizon : find_horizon(caller, snapshot);
	memmove(&recent[1], &recent[0], Min(place, lengthof(recent) - 1) * sizeof(CachedHorizon));
	recent[0] = wanted;
	return wanted;
}

int64
horizon_for_call(FunctionCallInfo fcinfo)
{
	Snapshot snapshot = GetActiveSnapshot();
	/* A cursor counts as one statement, however many fetches read it. */
	TimestampTz statement =
		ActivePortal ? ActivePortal->creation_time : GetCurrentStatementStartTimestamp();
	CachedHorizon wanted = {local_transaction_id(), snapshot->xmax, snapshot->xcnt, statement, 0};
	FmgrInfo *call = fcinfo->flinfo;

	/* Each place in a plan keeps its answer too, since a cursor can outlast the recent ones. */
	if (call->fn_extra == NULL)
		call->fn_extra = MemoryContextAllocZero(call->fn_mcxt, sizeof(CachedHorizon));
	if (!is_for_same_snapshot(call->fn_extra, &wanted))
		*(CachedHorizon *) call->fn_extra = horizon_for_statement(call->fn_oid, snapshot, wanted);
	return ((CachedHorizon *) call->fn_extra)->horizon;
}

Datum
timeid_snowflake_horizon(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(horizon_for_call(fcinfo));
}

Datum
timeid_snowflake_horizon_holders(PG_FUNCTION_ARGS)
{
	FuncCallContext *calls;

	if (SRF_IS_FIRSTCALL())
	{
		MemoryContext caller = MemoryContextSwitchTo(SRF_FIRSTCALL_INIT()->multi_call_memory_ctx);

		calls = SRF_PERCALL_SETUP();
		get_call_result_type(fcinfo, NULL, &calls->tuple_desc);
		BlessTupleDesc(calls->tuple_desc);
		calls->user_fctx = open_holders();
		MemoryContextSwitchTo(caller);
	}

	calls = SRF_PERCALL_SETUP();
	while (calls->user_fctx != NIL)
	{
		OpenHolder open = *(OpenHolder *) llast((List *) calls->user_fctx);
		Datum values[] = {Int32GetDatum(open.pid),
						  TransactionIdGetDatum((TransactionId) open.holder.xid),
						  TimestampTzGetDatum(unix_ms_to_timestamp(open.holder.since))};
		bool nulls[] = {open.pid == 0, open.pid != 0, false};

		calls->user_fctx = list_delete_last(calls->user_fctx);
		if (open.holder.database == MyDatabaseId)
			SRF_RETURN_NEXT(calls,
							HeapTupleGetDatum(heap_form_tuple(calls->tuple_desc, values, nulls)));
	}
	SRF_RETURN_DONE(calls);
}
