/*
 * Keeps the fence ahead of the ids. core/snowflake/fence.hpp decides what it should hold.
 *
 * The sequence can be overwritten at any time, as it is by a subscription FOR ALL SEQUENCES. So
 * what a backend remembers counts only while the sequence's page is unchanged, and the shared
 * reservation only while the sequence still bears it out.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "miscadmin.h"
#include "portability/instr_time.h"
#include "utils/inval.h"
#include "utils/timestamp.h"

#include "pg/snowflake/clock.h"
#include "pg/snowflake/fence.h"
#include "pg/snowflake/fence_sequence.h"
#include "pg/snowflake/identity.h"
#include "pg/snowflake/lane.h"
#include "pg/snowflake/layout.h"
#include "pg/snowflake/reservations.h"
#include "pg/snowflake/shared.h"
#include "pg/support/random.h"

/* While a renewal is on its way to the disk, this is how often to look whether it is there. */
#define RECHECK_MS 20

typedef struct Fence
{
	FenceSequence sequence;
	SharedReservation flushed; /* read after the sequence; see store_and_unlock() */
} Fence;

/* What this backend last saw. */
static struct
{
	bool is_adopted;
	Oid relid;
	PageVersion page;
	int64 renew_at; /* ids before this are covered */
	uint32 resets;  /* `renew_at` holds only until the next snowflake_reset_clock() */
} known;

static void
forget_altered_fence(Datum unused, Oid relid)
{
	if (relid != known.relid && OidIsValid(relid))
		return;
	known.is_adopted = false;
	close_lane();
}

static void
remember(const Fence *fence)
{
	static bool watching_changes = false;

	if (!watching_changes)
		CacheRegisterRelcacheCallback(forget_altered_fence, (Datum) 0);
	watching_changes = true;

	known.is_adopted = true;
	known.relid = fence->sequence.relid;
	known.page = fence->sequence.page;
	known.renew_at = core_fence_renewal_time(fence->flushed.reserved, last_flush_ms());
	known.resets = fence->flushed.resets;
}

static Fence
open_fence(void)
{
	FenceSequence sequence = open_fence_sequence();

	return (Fence){sequence, find_reservation(sequence.file)};
}

static bool
lock_even_if_restarted(Fence *fence, bool wait)
{
	if (!lock_fence_sequence(&fence->sequence, wait))
		return false;
	fence->flushed = find_reservation(fence->sequence.file);
	return true;
}

static bool
lock_fence(Fence *fence, bool wait)
{
	if (!lock_even_if_restarted(fence, wait))
		return false;
	if (fence->sequence.was_restarted)
		report_tampering("has been restarted",
						 "Call snowflake_advance() with the greatest id issued so far.");
	return true;
}

static bool
is_intact(const Fence *fence)
{
	return core_fence_is_intact(generator_state(), fence->sequence.value, fence->flushed.reserved);
}

/* What is sure to be on disk, as far as can be told without the lock. */
static int64
flushed_reservation(const Fence *fence)
{
	return is_intact(fence) ? fence->flushed.reserved : NOTHING_RESERVED;
}

/* An id may be used without its transaction ever committing, so no commit does this for us. */
static void
flush_and_time(XLogRecPtr lsn)
{
	instr_time started;
	instr_time elapsed;

	INSTR_TIME_SET_CURRENT(started);
	XLogFlush(lsn);
	INSTR_TIME_SET_CURRENT(elapsed);
	INSTR_TIME_SUBTRACT(elapsed, started);
	note_flush((int64) INSTR_TIME_GET_MILLISEC(elapsed));
}

/* Returns whether the fence is now intact, in which case this backend goes by it. */
static bool
store_and_unlock(Fence *fence, int64 value)
{
	bool is_usable = is_intact(fence);

	if (value != fence->sequence.value)
	{
		/* Or others would take the repaired value for flushed, since it bears the old one out. */
		if (!is_usable)
		{
			fence->flushed.reserved = NOTHING_RESERVED;
			publish_reservation(fence->flushed);
		}
		flush_and_time(write_fence_sequence(&fence->sequence, value));
		is_usable = core_fence_is_intact(generator_state(), value, NOTHING_RESERVED);
	}
	else
	{
		/* Whoever renewed or overwrote it may not have. */
		XLogFlush(fence->sequence.page.lsn);
	}
	if (is_usable)
	{
		/* Under the lock, so that any reset that can lower this fence comes later. */
		fence->flushed.resets = core_state_resets(generator_state());
		fence->flushed.reserved = core_fence_reserved(value);
		publish_reservation(fence->flushed);
		remember(fence);
	}
	else
		known.is_adopted = false;
	unlock_fence_sequence(&fence->sequence);
	return is_usable;
}

static pg_noinline void
adopt_unknown_fence(void)
{
	int max_skew_ms = current_max_skew_ms();

	for (bool has_waited = false;; has_waited = true)
	{
		Fence fence = open_fence();
		int64_t value;
		int64_t ahead_ms;
		TimeidAdoptionStatus adoption;

		if (flushed_reservation(&fence) != NOTHING_RESERVED)
		{
			remember(&fence);
			return;
		}

		lock_fence(&fence, true);
		value = fence.sequence.value;
		adoption = core_fence_adopt(generator_state(), &value, fence.flushed.reserved, max_skew_ms,
									has_waited, random_word(), &ahead_ms);
		if (store_and_unlock(&fence, value))
			return;
		if (adoption == TIMEID_FENCE_TOO_FAR_AHEAD)
			report_clock_behind(ahead_ms, "the time reserved before a restart or failover, or "
										  "copied from a publisher");
		sleep_nanoseconds(ahead_ms * NSECS_PER_MSEC);
	}
}

void
adopt_fence(void)
{
	if (unlikely(!known.is_adopted))
		adopt_unknown_fence();
}

/*
 * Renews a reservation that still covers `time`, and waits for nothing. The WAL writer takes the
 * new value to the disk, and a later call publishes it. Until then ids go by the old one.
 */
static bool
renew_ahead(Fence *fence, int64 time)
{
	bool is_written;
	int64 renewed;

	known.renew_at = Min(time + RECHECK_MS, fence->flushed.reserved);
	if (!lock_fence(fence, false))
		return true;

	is_written = core_fence_reserved(fence->sequence.value) > fence->flushed.reserved;
	if (!is_intact(fence) || (is_written && !XLogNeedsFlush(fence->sequence.page.lsn)))
		return store_and_unlock(fence, fence->sequence.value);

	renewed = core_fence_covering(fence->sequence.value, time, last_flush_ms());
	if (is_written)
		note_renewal_pending(time);
	else if (renewed != fence->sequence.value)
	{
		XLogSetAsyncXactLSN(write_fence_sequence(&fence->sequence, renewed));
		note_renewal_begun(time);
	}
	unlock_fence_sequence(&fence->sequence);
	return true;
}

/* False if the fence needs adopting first. */
static pg_noinline bool
extend_fence(int64 time)
{
	Fence fence = open_fence();

	if (time < flushed_reservation(&fence))
	{
		remember(&fence);
		return time < known.renew_at || renew_ahead(&fence, time);
	}
	lock_fence(&fence, true);
	if (!is_intact(&fence) || time < core_fence_reserved(fence.sequence.value))
		return store_and_unlock(&fence, fence.sequence.value);
	return store_and_unlock(&fence,
							core_fence_covering(fence.sequence.value, time, last_flush_ms()));
}

bool
fence_claim(const TimeidClaim *claim)
{
	return likely(claim->time < known.renew_at && claim->resets == known.resets &&
				  is_page_unchanged(&known.page)) ||
		   extend_fence(claim->time);
}

void
advance_fence(int64 time)
{
	Fence fence = open_fence();

	lock_even_if_restarted(&fence, true);
	/* With nobody's tag, so that whoever comes first raises the floor to it. */
	store_and_unlock(&fence, fence.sequence.was_restarted ? core_fence_covering(0, time, 0)
														  : fence.sequence.value);
	while (!extend_fence(time))
	{
		CHECK_FOR_INTERRUPTS();
		adopt_fence();
	}
}

bool
read_fence(int64 time, int64 *reserved)
{
	Fence fence = open_fence();

	*reserved = flushed_reservation(&fence);
	if (time < *reserved || !lock_fence(&fence, *reserved == NOTHING_RESERVED))
		return true;
	*reserved = core_fence_reserved(fence.sequence.value);
	return store_and_unlock(&fence, fence.sequence.value);
}

bool
reset_fence(int64_t *abandoned)
{
	int max_skew_ms = current_max_skew_ms();
	Fence fence = open_fence();
	int64_t value;
	TimeidResetStatus status;

	lock_fence(&fence, true);
	value = fence.sequence.value;
	status =
		core_fence_reset_clock(generator_state(), &value, max_skew_ms, random_word(), abandoned);
	store_and_unlock(&fence, value);
	if (status == TIMEID_RESET_CLOCK_OUT_OF_RANGE)
		report_snowflake_time_out_of_range(GetCurrentTimestamp());
	return status == TIMEID_RESET_DONE;
}
