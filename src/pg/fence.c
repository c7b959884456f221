/*
 * Stores the fence in the sequence snowflake_fence. A sequence is WAL-logged, so it reaches crash
 * recovery and standbys, and it is not transactional, so a rollback cannot take a reservation back.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xlog.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "pg/clock.h"
#include "pg/compat.h"
#include "pg/fence.h"
#include "pg/members.h"
#include "pg/random.h"
#include "pg/identity.h"
#include "pg/shared.h"
#include "pg/snowflake.h"

typedef struct LockedFence
{
	Oid relid;
	Oid owner;
	int64 stored;
	bool was_restarted; /* and so has forgotten what it promised */
} LockedFence;

KnownFence known_fence = {0};
static Oid known_relid = InvalidOid;

static void
forget_changed_fence(Datum unused, Oid relid)
{
	if (relid == known_relid || !OidIsValid(relid))
		known_fence.is_adopted = false;
}

/* Callers need no privilege on the sequence. After an error, the abort restores the user. */
static NullableDatum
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

	return (NullableDatum){result, call->isnull};
}

static raises void
report_tampering(const char *what, const char *hint)
{
	ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("the Snowflake fence %s", what),
					errdetail("Ids could repeat after a crash."), errhint("%s", hint)));
}

static LockedFence
lock_fence_even_if_restarted(Oid caller)
{
	static bool watching_changes = false;
	Relation sequence;
	LockedFence fence;
	NullableDatum stored;

	if (!watching_changes)
		CacheRegisterRelcacheCallback(forget_changed_fence, (Datum) 0);
	watching_changes = true;

	/* In this order, nobody waits for a DROP EXTENSION while holding the second lock. */
	sequence = open_member_relation(caller, "snowflake_fence", RELKIND_SEQUENCE);
	if (sequence->rd_rel->relpersistence != RELPERSISTENCE_PERMANENT)
		report_tampering("is unlogged", "Run ALTER SEQUENCE ... SET LOGGED on snowflake_fence.");
	if (has_uncommitted_storage(sequence))
		report_tampering("was altered in this transaction", "Commit or roll back first.");
	fence.relid = RelationGetRelid(sequence);
	fence.owner = sequence->rd_rel->relowner;
	LockDatabaseObject(RelationRelationId, fence.relid, 0, ExclusiveLock);

	/* A sequence that was never set has no last value. Our script sets it; 0.1.0's does not. */
	stored = call_as_owner(&fence, pg_sequence_last_value, 0);
	fence.stored = stored.isnull ? 0 : DatumGetInt64(stored.value);
	fence.was_restarted = stored.isnull && is_in_private_schema(sequence);
	relation_close(sequence, NoLock);
	return fence;
}

static LockedFence
lock_fence(Oid caller)
{
	LockedFence fence = lock_fence_even_if_restarted(caller);

	if (fence.was_restarted)
		report_tampering("has been restarted",
						 "Call snowflake_advance() with the greatest id issued so far.");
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
revive_fence(Oid caller, int64 time)
{
	LockedFence fence = lock_fence_even_if_restarted(caller);

	/* With nobody's tag, so that whoever comes first raises the floor to it. */
	store_and_unlock(&fence, fence.was_restarted ? core_fence_covering(0, time) : fence.stored);
}

void
adopt_fence(Oid caller)
{
	int max_skew_ms = current_max_skew_ms();

	for (bool has_waited = false;; has_waited = true)
	{
		LockedFence fence = lock_fence(caller);
		int64_t value = fence.stored;
		int64_t ahead_ms;
		TimeidAdoptionStatus adoption = core_fence_adopt(shared_lifetime(), &value, max_skew_ms,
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
	int max_skew_ms = current_max_skew_ms();
	LockedFence fence = lock_fence(caller);
	int64_t value = fence.stored;
	TimeidResetStatus status =
		core_fence_reset_clock(shared_lifetime(), &value, max_skew_ms, random_word(), abandoned);

	store_and_unlock(&fence, value);
	if (status == TIMEID_RESET_CLOCK_OUT_OF_RANGE)
		report_snowflake_time_out_of_range(GetCurrentTimestamp());
	return status == TIMEID_RESET_DONE;
}
