#ifndef TIMEID_PG_GENERATOR_H
#define TIMEID_PG_GENERATOR_H

#include "bridge/api.h"

extern TimeidLane lane;

/* For whatever changes what was checked for the last id: the settings, the fence, the transaction.
 */
static inline void
close_lane(void)
{
	lane.is_open = false;
}

#endif
