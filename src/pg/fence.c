/*
 * Stores the fence in the sequence snowflake_fence. A sequence is WAL-logged, so it reaches crash
 * recovery and standbys, and it is not transactional, so a rollback cannot take a reservation back.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xlog.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "pg/clock.h"
#include "pg/fence.h"
#include "pg/members.h"
#include "pg/random.h"
#include "pg/settings.h"
#include "pg/shared.h"
#include "pg/snowflake.h"

typedef struct LockedFence
{
	Oid relid;
	Oid owner;
	int64 stored;
} LockedFence;

KnownFence known_fence = {0};
static Oid known_relid = InvalidOid;

static void
forget_dropped_fence(Datum unused, Oid relid)
{
	if (relid == known_relid || !OidIsValid(relid))
		known_fence.is_adopted = false;
}

static Oid
relation_owner(Oid relid)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));
	Oid owner;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for relation %u", relid);
	owner = ((Form_pg_class) GETSTRUCT(tuple))->relowner;
	ReleaseSysCache(tuple);
	return owner;
}

/* Callers need no privilege on the sequence. After an error, the abort restores the user. */
static Datum
call_as_owner(const LockedFence *fence, PGFunction function, int64 argument)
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

	/* A sequence that was never set has no last value. */
	return call->isnull ? Int64GetDatum(0) : result;
}

static LockedFence
lock_fence(Oid caller)
{
	static bool watching_drops = false;
	LockedFence fence;

	if (!watching_drops)
		CacheRegisterRelcacheCallback(forget_dropped_fence, (Datum) 0);
	watching_drops = true;

	/* In this order, nobody waits for a DROP EXTENSION while holding the second lock. */
	fence.relid = lock_member_relation(caller, "snowflake_fence");
	fence.owner = relation_owner(fence.relid);
	LockDatabaseObject(RelationRelationId, fence.relid, 0, ExclusiveLock);
	fence.stored = DatumGetInt64(call_as_owner(&fence, pg_sequence_last_value, 0));
	return fence;
}

static void
store_and_unlock(const LockedFence *fence, int64 value)
{
	if (value != fence->stored)
	{
		call_as_owner(fence, setval_oid, value);
		/* Flush first: an id may be used without its transaction ever committing. */
		XLogFlush(XactLastRecEnd);
	}
	UnlockDatabaseObject(RelationRelationId, fence->relid, 0, ExclusiveLock);
}

/* Stores a value that has our tag, and notes what it allows. */
static void
store_and_remember(const LockedFence *fence, int64 value)
{
	/* Read under the lock, so that any reset that can lower this fence comes later. */
	uint32 resets = core_lifetime_resets(shared_lifetime());

	store_and_unlock(fence, value);
	known_relid = fence->relid;
	known_fence = (KnownFence){true, core_fence_reserved(value), resets};
}

void
adopt_fence(Oid caller)
{
	int max_skew_ms = checked_settings(ERROR)->max_skew_ms;

	for (bool has_waited = false;; has_waited = true)
	{
		LockedFence fence = lock_fence(caller);
		int64_t value = fence.stored;
		int64_t ahead_ms;
		TimeidAdoption adoption = core_fence_adopt(shared_lifetime(), &value, max_skew_ms,
												   has_waited, random_word(), &ahead_ms);

		if (adoption == TIMEID_FENCE_ALREADY_OURS || adoption == TIMEID_FENCE_ADOPTED)
		{
			store_and_remember(&fence, value);
			return;
		}

		store_and_unlock(&fence, fence.stored);
		if (adoption == TIMEID_FENCE_TOO_FAR_AHEAD)
			report_clock_behind(ahead_ms,
								"the time this database reserved before a restart or failover");
		sleep_nanoseconds(Min(ahead_ms, TIMEID_FENCE_LEAD_MS) * NSECS_PER_MSEC);
	}
}

bool
extend_fence(Oid caller, int64 time)
{
	LockedFence fence = lock_fence(caller);

	if (!core_fence_is_ours(shared_lifetime(), fence.stored))
	{
		known_fence.is_adopted = false;
		store_and_unlock(&fence, fence.stored);
		return false;
	}
	store_and_remember(&fence, core_fence_covering(fence.stored, time));
	return true;
}

bool
reset_fence(Oid caller, int64_t *abandoned)
{
	int max_skew_ms = checked_settings(ERROR)->max_skew_ms;
	LockedFence fence = lock_fence(caller);
	int64_t value = fence.stored;
	TimeidStatus status =
		core_fence_reset_clock(shared_lifetime(), &value, max_skew_ms, random_word(), abandoned);

	store_and_unlock(&fence, value);
	if (status == TIMEID_OUT_OF_RANGE)
		report_snowflake_time_out_of_range(GetCurrentTimestamp());
	return status == TIMEID_OK;
}
