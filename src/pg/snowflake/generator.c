/* snowflake_next(): where a Snowflake is made. */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/timestamp.h"

#include "pg/snowflake/clock.h"
#include "pg/snowflake/fence.h"
#include "pg/snowflake/generator.h"
#include "pg/snowflake/holders.h"
#include "pg/snowflake/identity.h"
#include "pg/snowflake/layout.h"
#include "pg/snowflake/shared.h"
#include "pg/support/datum.h"

PG_FUNCTION_INFO_V1(timeid_snowflake_next);
PG_FUNCTION_INFO_V1(timeid_snowflake_next_0_2);
PG_FUNCTION_INFO_V1(timeid_snowflake_lastval);

static int64 last_id = NO_ID;

static void
warn_once_of_default_worker(int worker_id)
{
	pg_atomic_uint32 *warned = &shared_state()->warned_of_default_worker;

	if (pg_atomic_read_u32(warned) == 0 && pg_atomic_exchange_u32(warned, 1) == 0)
		ereport(WARNING,
				(errmsg("timeid.worker_id is not set, so this server has chosen worker id %d",
						worker_id),
				 errdetail("One other server in 512 chooses the same, and can then issue the same "
						   "Snowflakes."),
				 errhint("If several servers make ids for the same data, set timeid.worker_id in "
						 "each one's postgresql.conf, or WORKER_ID in the "
						 "server's environment.")));
}

pg_noinline int64
claim_with_all_checks(TimeidLane *lane)
{
	bool is_for_uuid = lane == &uuid_lane;
	const Identity *identity;
	int64 at_least = 0;

	lane->is_open = false;
	require_writable(is_for_uuid ? "uuidv7_next()" : "snowflake_next()");
	identity = current_identity(ERROR);
	/* A UUID's random bits keep servers apart. */
	if (identity->source == TIMEID_WORKER_BY_DEFAULT && !is_for_uuid)
		warn_once_of_default_worker(identity->settings.worker_id);
	/* Within one millisecond, a lower worker id would make a lower id than the last. */
	if (identity->settings.worker_id < lane->first_worker)
		sleep_nanoseconds(NSECS_PER_MSEC);

	for (;;)
	{
		TimeidClaim claim;

		CHECK_FOR_INTERRUPTS();
		adopt_fence();

		switch (core_generator_claim(generator_state(), &identity->settings, at_least, &claim))
		{
			case TIMEID_CLAIM_ISSUED:
				/* The hold first, or readers would pass the id while the fence is slow. */
				if (!hold_horizon(claim.time) || !fence_claim(&claim))
					break;
				core_lane_open(lane, &identity->settings, &claim);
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
	last_id = claim_snowflake(&snowflake_lane);
	PG_RETURN_INT64(last_id);
}

/* What a database of 0.1.0 calls. It keeps its fence elsewhere. */
Datum
timeid_snowflake_next(PG_FUNCTION_ARGS)
{
	ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("extension timeid is too old for the files that are installed"),
					errhint("Run ALTER EXTENSION timeid UPDATE.")));
}

Datum
timeid_snowflake_lastval(PG_FUNCTION_ARGS)
{
	if (last_id == NO_ID)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("snowflake_next() has not been called in this session")));
	PG_RETURN_INT64(last_id);
}
