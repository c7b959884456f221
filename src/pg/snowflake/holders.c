/*
 * A transaction shows its first millisecond in its backend's slot, until it has ended and has moved
 * that to the history. A reader looks in the same order, and so finds it in one or the other.
 *
 * A prepared transaction has no backend, and whoever commits it may not have loaded this library.
 * It is listed apart until it is seen to have ended. It also holds a lock that is named for its
 * millisecond, from which the list is made again after a restart.
 */
#include "postgres.h"

#include "access/transam.h"
#include "access/twophase.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "storage/lwlock.h"
#include "storage/proc.h"
#include "storage/procarray.h"

#include "pg/snowflake/holders.h"
#include "pg/snowflake/lane.h"
#include "pg/snowflake/shared.h"
#include "pg/support/compat.h"

#define LOCK_NAME "timeid_horizon"

/* In the last field of an advisory lock's tag, where SQL's own locks have 1 or 2. */
#define LOCK_MARK 0x7000
#define LOCK_TIME_MASK 0x0FFF

typedef struct Slot
{
	pg_atomic_uint64 since;
	Oid database;
	int pid;
} Slot;

typedef struct Holders
{
	LWLock lock;         /* covers all but the slots */
	uint64 recovered_at; /* the next xid when the locks were read; 0 until then */
	uint64 all_open_at;  /* a position of the history at which no listed one had ended */
	int prepared_count;
	Slot slots[FLEXIBLE_ARRAY_MEMBER];
	/* The prepared transactions follow, and then the history. */
} Holders;

static Slot *own_slot = NULL;
static int64 own_since = NOTHING_HELD;
static uint64 own_began_at;

static Size
prepared_offset(void)
{
	return offsetof(Holders, slots) + max_backends() * sizeof(Slot);
}

static Size
history_offset(void)
{
	/* Each backend may be in the midst of a PREPARE that will fail. */
	int room = max_prepared_xacts > 0 ? max_prepared_xacts + max_backends() : 0;

	return prepared_offset() + room * sizeof(TimeidHolder);
}

static Size
holders_size(void)
{
	return history_offset() + core_history_size();
}

static void
init_holders(void *memory)
{
	Holders *holders = memory;

	memset(holders, 0, history_offset());
	init_named_lock(&holders->lock, LOCK_NAME);
	for (int i = 0; i < max_backends(); i++)
		pg_atomic_init_u64(&holders->slots[i].since, NOTHING_HELD);
	core_history_init((TimeidHistory *) ((char *) memory + history_offset()));
}

const Segment horizon_segment = {"timeid horizon v1", holders_size, init_holders};

static Holders *
shared_holders(void)
{
	static Holders *attached = NULL;

	if (unlikely(attached == NULL))
	{
		attached = attach_shared(&horizon_segment);
		register_lock_name(&attached->lock, LOCK_NAME);
	}
	return attached;
}

static TimeidHolder *
prepared(void)
{
	return (TimeidHolder *) ((char *) shared_holders() + prepared_offset());
}

TimeidHistory *
shared_history(void)
{
	return (TimeidHistory *) ((char *) shared_holders() + history_offset());
}

static uint64
next_xid(void)
{
	return U64FromFullTransactionId(ReadNextFullTransactionId());
}

/* For one that is not in the future. */
static uint64
full_xid(TransactionId xid, uint64 next)
{
	return next - (TransactionId) ((TransactionId) next - xid);
}

/* These three need the lock, in exclusive mode. */

static void
retire_ended_prepared(Holders *holders)
{
	uint64 next = next_xid();
	uint64 position = core_history_position(shared_history());

	for (int i = holders->prepared_count - 1; i >= 0; i--)
	{
		TimeidHolder *holder = &prepared()[i];

		if (next - holder->xid < PG_INT32_MAX &&
			TransactionIdIsInProgress((TransactionId) holder->xid))
			continue;
		core_history_add(shared_history(), holder, holders->all_open_at);
		*holder = prepared()[--holders->prepared_count];
	}
	holders->all_open_at = position;
}

static void
list_prepared(Holders *holders, TimeidHolder holder)
{
	for (int i = 0; i < holders->prepared_count; i++)
	{
		if (prepared()[i].xid == holder.xid)
			return;
	}
	retire_ended_prepared(holders);
	prepared()[holders->prepared_count++] = holder;
}

static void
recover_prepared(Holders *holders)
{
	LockData *locks = GetLockStatusData();
	uint64 next = next_xid();

	for (int i = 0; i < locks->nelements; i++)
	{
		const LOCKTAG *tag = &locks->locks[i].locktag;
		int64 high = tag->locktag_field4 & LOCK_TIME_MASK;

		if (tag->locktag_type == LOCKTAG_ADVISORY && tag->locktag_field4 - high == LOCK_MARK)
			list_prepared(holders,
						  (TimeidHolder){full_xid(tag->locktag_field2, next),
										 high << 32 | tag->locktag_field3, tag->locktag_field1});
	}
	holders->recovered_at = next;
}

static void
hold_while_prepared(void)
{
	Holders *holders = shared_holders();
	TimeidHolder holder = {U64FromFullTransactionId(GetTopFullTransactionId()), own_since,
						   MyDatabaseId};
	LOCKTAG tag;

	SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, (uint32) holder.xid, (uint32) own_since,
						 LOCK_MARK | own_since >> 32);
	LockAcquire(&tag, ShareLock, false, false);
	LWLockAcquire(&holders->lock, LW_EXCLUSIVE);
	list_prepared(holders, holder);
	LWLockRelease(&holders->lock);
}

static void
remember_commit(void)
{
	TimeidHolder holder = {U64FromFullTransactionId(GetTopFullTransactionIdIfAny()), own_since,
						   MyDatabaseId};

	/* Without an xid, it has stored nothing. */
	if (holder.xid == 0)
		return;
	LWLockAcquire(&shared_holders()->lock, LW_EXCLUSIVE);
	core_history_add(shared_history(), &holder, own_began_at);
	LWLockRelease(&shared_holders()->lock);
}

static void
follow_transaction(XactEvent event, void *unused)
{
	if (own_since == NOTHING_HELD || event == XACT_EVENT_PRE_COMMIT)
		return;
	if (event == XACT_EVENT_PRE_PREPARE)
	{
		if (max_prepared_xacts > 0)
			hold_while_prepared();
		return;
	}
	if (event == XACT_EVENT_COMMIT)
		remember_commit();
	pg_atomic_exchange_u64(&own_slot->since, NOTHING_HELD);
	own_since = NOTHING_HELD;
	close_lane();
}

static void
publish_hold(int64 time)
{
	if (own_slot == NULL)
	{
		Slot *slot = &shared_holders()->slots[MyProc - ProcGlobal->allProcs];

		RegisterXactCallback(follow_transaction, NULL);
		slot->database = MyDatabaseId;
		slot->pid = MyProcPid;
		own_slot = slot;
	}
	own_began_at = core_history_position(shared_history());
	pg_atomic_exchange_u64(&own_slot->since, time);
}

bool
hold_horizon(int64 time)
{
	if (likely(time >= own_since))
		return true;

	/* A reader raises the floor and then reads the slots, so one of us sees the other. */
	publish_hold(time);
	if (core_generator_floor(generator_state()) <= time)
	{
		own_since = time;
		return true;
	}
	pg_atomic_exchange_u64(&own_slot->since, own_since);
	return false;
}

static List *
add_holder(List *found, TimeidHolder holder, int pid)
{
	OpenHolder *open = palloc(sizeof(OpenHolder));

	*open = (OpenHolder){holder, pid};
	return lappend(found, open);
}

static List *
holders_in_slots(void)
{
	List *found = NIL;

	pg_memory_barrier();
	for (int i = 0; i < max_backends(); i++)
	{
		Slot *slot = &shared_holders()->slots[i];
		int64 since = (int64) pg_atomic_read_u64(&slot->since);

		if (since == NOTHING_HELD)
			continue;
		pg_read_barrier();
		found = add_holder(found, (TimeidHolder){0, since, slot->database}, slot->pid);
	}
	return found;
}

static Holders *
lock_for_reading(void)
{
	Holders *holders = shared_holders();
	/* A standby takes the locks of prepared transactions only when it is promoted. */
	bool may_have_prepared = max_prepared_xacts > 0 && !RecoveryInProgress();

	LWLockAcquire(&holders->lock, may_have_prepared ? LW_EXCLUSIVE : LW_SHARED);
	if (may_have_prepared)
	{
		if (holders->recovered_at == 0)
			recover_prepared(holders);
		retire_ended_prepared(holders);
	}
	return holders;
}

List *
open_holders(void)
{
	List *found = holders_in_slots();
	Holders *holders = lock_for_reading();

	for (int i = 0; i < holders->prepared_count; i++)
		found = add_holder(found, prepared()[i], 0);
	LWLockRelease(&holders->lock);
	return found;
}

/* One that is still open does not count, however old it is. */
static bool
misses_commit_below(const TimeidSnapshot *snapshot, uint64 limit)
{
	for (size_t i = 0; i < snapshot->running_count; i++)
	{
		if (full_xid(snapshot->running[i], snapshot->xmax) < limit &&
			TransactionIdDidCommit(snapshot->running[i]))
			return true;
	}
	for (uint64 xid = snapshot->xmax; xid < limit; xid++)
	{
		CHECK_FOR_INTERRUPTS();
		if (TransactionIdIsNormal((TransactionId) xid) &&
			TransactionIdDidCommit((TransactionId) xid))
			return true;
	}
	return false;
}

int64
earliest_held(Snapshot snapshot)
{
	TimeidSnapshot seen = {full_xid(snapshot->xmax, next_xid()), snapshot->xip, snapshot->xcnt};
	List *open = holders_in_slots();
	Holders *holders = lock_for_reading();
	uint64 recovered_at = holders->recovered_at;
	TimeidMissed missed = core_history_missed(shared_history(), &seen, MyDatabaseId);
	int64 earliest = missed.remembered;
	ListCell *cell;

	for (int i = 0; i < holders->prepared_count; i++)
		open = add_holder(open, prepared()[i], 0);
	LWLockRelease(&holders->lock);

	foreach (cell, open)
	{
		const TimeidHolder *holder = &((OpenHolder *) lfirst(cell))->holder;

		if (holder->database == MyDatabaseId)
			earliest = Min(earliest, holder->since);
	}
	list_free_deep(open);

	if (misses_commit_below(&seen, missed.forgotten_below))
		earliest = Min(earliest, missed.forgotten);
	/* One that was prepared before a restart, and committed before its lock was read, is unknown.
	 */
	return misses_commit_below(&seen, recovered_at) ? 0 : earliest;
}
