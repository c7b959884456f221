/*
 * This database's fence: a durable promise that it has issued no Snowflake at or past a certain
 * millisecond.
 */
#ifndef TIMEID_PG_SNOWFLAKE_FENCE_H
#define TIMEID_PG_SNOWFLAKE_FENCE_H

#include "access/xact.h"
#include "miscadmin.h"

#include "bridge/snowflake/generator.h"

/* For every call that might write the fence, so that failure does not depend on timing. */
static inline void
require_writable(const char *command)
{
	if (unlikely(XactReadOnly || IsInParallelMode()))
	{
		PreventCommandIfReadOnly(command);
		PreventCommandIfParallelMode(command);
	}
}

/* Makes the generator start past what an earlier run or another server reserved. May sleep. */
extern void adopt_fence(void);

/* Makes the fence cover a claim. If that is false, adopt the fence and claim again. */
extern bool fence_claim(const TimeidClaim *claim);

/* Makes the fence cover `time`, even if it was restarted. */
extern void advance_fence(int64 time);

/* Gives what is on disk, which is past `time` if it can be. False if it needs adopting. */
extern bool read_fence(int64 time, int64 *reserved);

/* False if no time is too far ahead. */
extern bool reset_fence(int64_t *abandoned);

#endif
