/* Issuing Snowflakes, and moving the time they are issued at. */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/timestamp.h"

#include "pg/clock.h"
#include "pg/datum.h"
#include "pg/fence.h"
#include "pg/generator.h"
#include "pg/holders.h"
#include "pg/identity.h"
#include "pg/members.h"
#include "pg/shared.h"
#include "pg/snowflake.h"

PG_FUNCTION_INFO_V1(timeid_snowflake_next);
PG_FUNCTION_INFO_V1(timeid_snowflake_next_0_2);
PG_FUNCTION_INFO_V1(timeid_snowflake_lastval);
GUARDED_ENTRY_POINT(timeid_snowflake_advance);
GUARDED_ENTRY_POINT(timeid_snowflake_reset_clock);

#define NO_ID (-1)

TimeidLane lane = {0};
static int64 last_id = NO_ID;

/* Not only on calls that write the fence, so that failure does not depend on timing. */
static inline void
require_writable(const char *command)
{
	if (unlikely(XactReadOnly || IsInParallelMode()))
	{
		PreventCommandIfReadOnly(command);
		PreventCommandIfParallelMode(command);
	}
}

static void
warn_once_of_default_worker(void)
{
	pg_atomic_uint32 *warned = &shared_state()->warned_of_default_worker;

	if (pg_atomic_read_u32(warned) == 0 && pg_atomic_exchange_u32(warned, 1) == 0)
		ereport(WARNING,
				(errmsg("timeid.worker_id is not set, so this server is worker 0"),
				 errdetail("Servers with the same worker id can issue the same Snowflake."),
				 errhint("Set timeid.worker_id in postgresql.conf, or WORKER_ID in the "
						 "server's environment.")));
}

/* An id may leave the backend only once the fence is past it. */
static inline bool
is_fenced(Oid caller, const TimeidClaim *claim)
{
	return likely(claim->time < known_fence.renew_at && claim->resets == known_fence.resets) ||
		   extend_fence(caller, claim->time);
}

static pg_noinline int64
claim_with_all_checks(Oid caller)
{
	const Identity *identity;
	int64 at_least = 0;

	close_lane();
	require_writable("snowflake_next()");
	identity = current_identity(ERROR);
	if (identity->source == TIMEID_WORKER_BY_DEFAULT)
		warn_once_of_default_worker();

	for (;;)
	{
		TimeidClaim claim;

		if (unlikely(!known_fence.is_adopted))
			adopt_fence(caller);

		switch (core_generator_claim(shared_lifetime(), &identity->settings, at_least, &claim))
		{
			case TIMEID_CLAIM_ISSUED:
				/* The hold first, or readers would pass the id while the fence is slow. */
				if (!hold_horizon(claim.time) || !is_fenced(caller, &claim))
					break;
				core_lane_open(&lane, &identity->settings, &claim);
				return claim.id;
			case TIMEID_CLAIM_FULL:
				pg_atomic_fetch_add_u64(&shared_state()->sequence_overflows, 1);
				sleep_nanoseconds(claim.sleep_ns);
				at_least = claim.time + 1;
				break;
			case TIMEID_CLAIM_CLOCK_BEHIND:
				report_clock_behind(claim.ahead_ms, "the last Snowflake issued");
			case TIMEID_CLAIM_OUT_OF_RANGE:
				report_snowflake_time_out_of_range(unix_ms_to_timestamp(claim.time));
		}
	}
}

Datum
timeid_snowflake_next_0_2(PG_FUNCTION_ARGS)
{
	int64 id = likely(lane.is_open && !XactReadOnly)
				   ? core_lane_claim((TimeidLifetime *) attached_state->lifetime, &lane)
				   : NO_ID;

	if (unlikely(id < 0))
		id = claim_with_all_checks(fcinfo->flinfo->fn_oid);
	last_id = id;
	PG_RETURN_INT64(id);
}

/* For the SQL of 0.1.0. Later SQL has a name that 0.1.0's library lacks, which keeps that out. */
Datum
timeid_snowflake_next(PG_FUNCTION_ARGS)
{
	return timeid_snowflake_next_0_2(fcinfo);
}

Datum
timeid_snowflake_lastval(PG_FUNCTION_ARGS)
{
	if (last_id == NO_ID)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("snowflake_next() has not been called in this session")));
	PG_RETURN_INT64(last_id);
}

/* The floor moves to the next millisecond; this keeps that from counting as skew. */
static void
sleep_past_this_millisecond(void)
{
	sleep_nanoseconds(NSECS_PER_MSEC);
}

Datum
timeid_snowflake_advance(PG_FUNCTION_ARGS)
{
	Oid caller = fcinfo->flinfo->fn_oid;
	int64 time = unpack_snowflake(PG_GETARG_INT64(0)).time;
	int max_skew_ms = current_max_skew_ms();
	int64 ahead_ms = time - timestamp_to_unix_ms(GetCurrentTimestamp());

	require_writable("snowflake_advance()");
	if (ahead_ms > max_skew_ms)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("cannot advance to a Snowflake that far ahead of the clock"),
				 errdetail("Its time is %s ahead; timeid.max_clock_skew is %s.",
						   format_seconds(ahead_ms), format_seconds(max_skew_ms)),
				 errhint("Correct the clock or wait, and check that the id has timeid's layout.")));

	revive_fence(caller, time);
	while (!extend_fence(caller, time))
		adopt_fence(caller);

	/* The whole millisecond, because the id may have a higher region or worker than ours. */
	sleep_past_this_millisecond();
	core_generator_raise_floor(shared_lifetime(), time + 1);
	PG_RETURN_VOID();
}

Datum
timeid_snowflake_reset_clock(PG_FUNCTION_ARGS)
{
	int64_t abandoned;

	require_writable("snowflake_reset_clock()");
	if (!reset_fence(fcinfo->flinfo->fn_oid, &abandoned))
		PG_RETURN_NULL();

	ereport(LOG, (errmsg("snowflake_reset_clock() abandoned Snowflakes up to %s",
						 timestamptz_to_str(unix_ms_to_timestamp(abandoned)))));
	sleep_past_this_millisecond();
	PG_RETURN_TIMESTAMPTZ(unix_ms_to_timestamp(abandoned));
}
