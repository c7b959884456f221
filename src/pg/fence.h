/*
 * This database's fence: a durable promise that it has issued no Snowflake at or past a certain
 * millisecond. `caller` is the SQL function being run.
 */
#ifndef TIMEID_PG_FENCE_H
#define TIMEID_PG_FENCE_H

/* What this backend last saw. It may be out of date, but never promises too much. */
typedef struct KnownFence
{
	bool is_adopted; /* the generator is past all that earlier lifetimes reserved */
	int64 renew_at;  /* ids before this are covered */
	uint32 resets;   /* `renew_at` holds only until the next snowflake_reset_clock() */
} KnownFence;

extern KnownFence known_fence;

/* Makes a fence that was restarted cover `time` again. */
extern void revive_fence(Oid caller, int64 time);

/* Takes over the fence of an earlier lifetime or another server. May sleep out its lead. */
extern void adopt_fence(Oid caller);

/* Makes the fence cover `time`. False if it needs adopting first. */
extern bool extend_fence(Oid caller, int64 time);

/* Gives what is on disk, which is past `time` if it can be. False if it needs adopting. */
extern bool read_fence(Oid caller, int64 time, int64 *reserved);

/* False if no time is too far ahead. */
extern bool reset_fence(Oid caller, int64_t *abandoned);

#endif
