/* Claims Snowflakes, for snowflake_next() and for the UUIDs that are built on them. */
#ifndef TIMEID_PG_SNOWFLAKE_GENERATOR_H
#define TIMEID_PG_SNOWFLAKE_GENERATOR_H

#include "access/xact.h"
#include "fmgr.h"

#include "pg/snowflake/lane.h"
#include "pg/snowflake/shared.h"

#define NO_ID (-1)

/* Opens the lane, too. */
extern int64 claim_with_all_checks(TimeidLane *lane);

static inline int64
claim_snowflake(TimeidLane *lane)
{
	int64 id = likely(lane->is_open && !XactReadOnly)
				   ? core_lane_claim((TimeidGeneratorState *) attached_state->generator, lane)
				   : NO_ID;

	return likely(id >= 0) ? id : claim_with_all_checks(lane);
}

#endif
