/*
 * Stores the fence in the sequence snowflake_fence. A sequence is WAL-logged, so it reaches crash
 * recovery and standbys, and it is not transactional, so a rollback cannot take a reservation back.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xlog.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "portability/instr_time.h"
#include "storage/proc.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "pg/clock.h"
#include "pg/compat.h"
#include "pg/fence.h"
#include "pg/fence_board.h"
#include "pg/generator.h"
#include "pg/identity.h"
#include "pg/members.h"
#include "pg/random.h"
#include "pg/shared.h"
#include "pg/snowflake.h"

/* While another backend renews the fence, this is how often to look whether it is done. */
#define RECHECK_MS 20

typedef struct Fence
{
	Oid relid;
	Oid owner;
	Oid file;
	bool is_private; /* not in a database that is still on 0.1.0 */
	/* Once it is locked: */
	int64 stored;
	bool was_restarted; /* and so has forgotten what it promised */
} Fence;

KnownFence known_fence = {0};
static Oid known_relid = InvalidOid;

static void
forget_changed_fence(Datum unused, Oid relid)
{
	if (relid != known_relid && OidIsValid(relid))
		return;
	known_fence.is_adopted = false;
	close_lane();
}

/* Callers need no privilege on the sequence. After an error, the abort restores the user. */
static NullableDatum
call_as_owner(const Fence *fence, PGFunction function, int64 argument)
{
	LOCAL_FCINFO(call, 2);
	Oid user;
	int security_context;
	Datum result;

	InitFunctionCallInfoData(*call, NULL, 2, InvalidOid, NULL, NULL);
	call->args[0] = (NullableDatum){ObjectIdGetDatum(fence->relid), false};
	call->args[1] = (NullableDatum){Int64GetDatum(argument), false};

	GetUserIdAndSecContext(&user, &security_context);
	SetUserIdAndSecContext(fence->owner, security_context | SECURITY_LOCAL_USERID_CHANGE);
	result = function(call);
	SetUserIdAndSecContext(user, security_context);

	return (NullableDatum){result, call->isnull};
}

static raises void
report_tampering(const char *what, const char *hint)
{
	ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("the Snowflake fence %s", what),
					errdetail("Ids could repeat after a crash."), errhint("%s", hint)));
}

static Fence
open_fence(Oid caller)
{
	static bool watching_changes = false;
	Relation sequence;
	Fence fence;

	if (!watching_changes)
		CacheRegisterRelcacheCallback(forget_changed_fence, (Datum) 0);
	watching_changes = true;

	sequence = open_member_relation(caller, "snowflake_fence", RELKIND_SEQUENCE);
	if (sequence->rd_rel->relpersistence != RELPERSISTENCE_PERMANENT)
		report_tampering("is unlogged", "Run ALTER SEQUENCE ... SET LOGGED on snowflake_fence.");
	if (has_uncommitted_storage(sequence))
		report_tampering("was altered in this transaction", "Commit or roll back first.");
	fence = (Fence){RelationGetRelid(sequence),
					sequence->rd_rel->relowner,
					sequence->rd_rel->relfilenode,
					is_in_private_schema(sequence),
					0,
					false};
	relation_close(sequence, NoLock);
	return fence;
}

static LOCKTAG
lock_tag(const Fence *fence)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, RelationRelationId, fence->relid, 0);
	return tag;
}

/* After open_fence(), so that nobody waits for a DROP EXTENSION while holding this lock. */
static bool
lock_even_if_restarted(Fence *fence, bool wait)
{
	LOCKTAG tag = lock_tag(fence);
	int users_timeout = LockTimeout;
	volatile LockAcquireResult result = LOCKACQUIRE_NOT_AVAIL;
	NullableDatum stored;

	/* The wait is for the disk, like a commit's, and not for another transaction. */
	LockTimeout = 0;
	PG_TRY();
	{
		result = LockAcquire(&tag, ExclusiveLock, false, !wait);
	}
	PG_FINALLY();
	{
		LockTimeout = users_timeout;
	}
	PG_END_TRY();
	if (result == LOCKACQUIRE_NOT_AVAIL)
		return false;

	/* A sequence that was never set has no last value. Our script sets it; 0.1.0's does not. */
	stored = call_as_owner(fence, pg_sequence_last_value, 0);
	fence->stored = stored.isnull ? 0 : DatumGetInt64(stored.value);
	fence->was_restarted = stored.isnull && fence->is_private;
	return true;
}

static bool
lock_fence(Fence *fence, bool wait)
{
	if (!lock_even_if_restarted(fence, wait))
		return false;
	if (fence->was_restarted)
		report_tampering("has been restarted",
						 "Call snowflake_advance() with the greatest id issued so far.");
	return true;
}

static FenceNotice
notice_for(const Fence *fence, int64 reserved)
{
	return (FenceNotice){MyDatabaseId, fence->file, core_lifetime_resets(shared_lifetime()),
						 reserved};
}

static void
remember(const Fence *fence, FenceNotice notice)
{
	known_relid = fence->relid;
	known_fence = (KnownFence){true, core_fence_renewal_time(notice.reserved, last_flush_ms()),
							   notice.resets};
}

/* Returns whether the value has our tag, in which case this backend now goes by it. */
static bool
store_and_unlock(const Fence *fence, int64 value)
{
	LOCKTAG tag = lock_tag(fence);
	bool is_ours = core_fence_is_ours(shared_lifetime(), value);

	if (value != fence->stored)
	{
		instr_time started;
		instr_time elapsed;

		INSTR_TIME_SET_CURRENT(started);
		call_as_owner(fence, setval_oid, value);
		/* Flush first: an id may be used without its transaction ever committing. */
		XLogFlush(XactLastRecEnd);
		INSTR_TIME_SET_CURRENT(elapsed);
		INSTR_TIME_SUBTRACT(elapsed, started);
		note_flush((int64) INSTR_TIME_GET_MILLISEC(elapsed));
	}
	if (is_ours)
	{
		/* Under the lock, so that any reset that can lower this fence comes later. */
		FenceNotice notice = notice_for(fence, core_fence_reserved(value));

		post_notice(notice);
		remember(fence, notice);
	}
	else
		known_fence.is_adopted = false;
	LockRelease(&tag, ExclusiveLock, false);
	return is_ours;
}

void
revive_fence(Oid caller, int64 time)
{
	Fence fence = open_fence(caller);

	lock_even_if_restarted(&fence, true);
	/* With nobody's tag, so that whoever comes first raises the floor to it. */
	store_and_unlock(&fence, fence.was_restarted ? core_fence_covering(0, time, 0) : fence.stored);
}

void
adopt_fence(Oid caller)
{
	int max_skew_ms = current_max_skew_ms();

	for (bool has_waited = false;; has_waited = true)
	{
		Fence fence = open_fence(caller);
		FenceNotice notice = notice_for(&fence, 0);
		int64_t value;
		int64_t ahead_ms;
		TimeidAdoptionStatus adoption;

		if (find_notice(&notice))
		{
			remember(&fence, notice);
			return;
		}

		lock_fence(&fence, true);
		value = fence.stored;
		adoption = core_fence_adopt(shared_lifetime(), &value, max_skew_ms, has_waited,
									random_word(), &ahead_ms);
		if (store_and_unlock(&fence, value))
			return;
		if (adoption == TIMEID_FENCE_TOO_FAR_AHEAD)
			report_clock_behind(ahead_ms,
								"the time this database reserved before a restart or failover");
		sleep_nanoseconds(ahead_ms * NSECS_PER_MSEC);
	}
}

bool
extend_fence(Oid caller, int64 time)
{
	Fence fence = open_fence(caller);
	FenceNotice notice = notice_for(&fence, 0);
	bool is_covered = find_notice(&notice) && time < notice.reserved;

	if (is_covered)
	{
		remember(&fence, notice);
		if (time < known_fence.renew_at)
			return true;
	}
	/* One backend renews ahead of need, while the others carry on. */
	if (!lock_fence(&fence, !is_covered))
	{
		known_fence.renew_at = Min(time + RECHECK_MS, notice.reserved);
		return true;
	}
	return store_and_unlock(&fence, core_fence_is_ours(shared_lifetime(), fence.stored)
										? core_fence_covering(fence.stored, time, last_flush_ms())
										: fence.stored);
}

bool
read_fence(Oid caller, int64 time, int64 *reserved)
{
	Fence fence = open_fence(caller);
	FenceNotice notice = notice_for(&fence, 0);
	bool is_posted = find_notice(&notice);

	*reserved = notice.reserved;
	if ((is_posted && time < notice.reserved) || !lock_fence(&fence, !is_posted))
		return true;
	*reserved = core_fence_reserved(fence.stored);
	return store_and_unlock(&fence, fence.stored);
}

bool
reset_fence(Oid caller, int64_t *abandoned)
{
	int max_skew_ms = current_max_skew_ms();
	Fence fence = open_fence(caller);
	int64_t value;
	TimeidResetStatus status;

	lock_fence(&fence, true);
	value = fence.stored;
	status =
		core_fence_reset_clock(shared_lifetime(), &value, max_skew_ms, random_word(), abandoned);
	store_and_unlock(&fence, value);
	if (status == TIMEID_RESET_CLOCK_OUT_OF_RANGE)
		report_snowflake_time_out_of_range(GetCurrentTimestamp());
	return status == TIMEID_RESET_DONE;
}
