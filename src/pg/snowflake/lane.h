/*
 * This backend's lane: the worker id and millisecond of its last Snowflake. While the lane is open,
 * the next id can come from there without the checks that the last one passed.
 */
#ifndef TIMEID_PG_SNOWFLAKE_LANE_H
#define TIMEID_PG_SNOWFLAKE_LANE_H

#include "bridge/support/api.h"

/* One for each function, since their checks differ. */
extern TimeidLane snowflake_lane;
extern TimeidLane uuid_lane;

/* For whatever changes what was checked: the settings, the fence or the transaction. */
static inline void
close_lane(void)
{
	snowflake_lane.is_open = false;
	uuid_lane.is_open = false;
}

#endif
