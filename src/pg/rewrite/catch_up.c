#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"
#include "utils/xid8.h"

#include "bridge/rewrite/pace.h"
#include "pg/migration/key_times.h"
#include "pg/rewrite/catch_up.h"
#include "pg/rewrite/log.h"
#include "pg/rewrite/round.h"
#include "pg/support/transactions.h"
#include "pg/support/datum.h"
#include "pg/support/relations.h"
#include "pg/support/subtransaction.h"

/* While both logs are locked, a writer's commit waits. These keep that brief. */
#define LOG_LOCK_TIMEOUT "100ms"
#define LAST_ROUND_BYTES (1024 * 1024)
#define LAST_ROUND_MS 150

#define LOCK_PATIENCE_MS 15000
#define PAUSE_MS 100
#define PACE_INTERVAL_MS 1000

/* A smaller log is not worth a new file. */
#define SMALL_LOG_BYTES (256 * 1024)

typedef struct CatchUp
{
	Round round;
	TimeidPace pace;
	int64 backlog;
	int64 next_check; /* Unix milliseconds */
} CatchUp;

static int64
now_ms(void)
{
	return timestamp_to_unix_ms(GetCurrentTimestamp());
}

static int64
size_of_logs(const RewritePlan *plan)
{
	return size_of_log(plan->logs[0]) + size_of_log(plan->logs[1]);
}

/* In a subtransaction. Once it has them, no writer is between reading the phase and its commit. */
static bool
lock_logs(void *plan)
{
	int settings = NewGUCNestLevel();

	set_for_now("lock_timeout", LOG_LOCK_TIMEOUT);
	for (int i = LOG_COUNT - 1; i >= 0; i--)
		LockRelationOid(((RewritePlan *) plan)->logs[i], ExclusiveLock);
	AtEOXact_GUC(false, settings);
	return true;
}

static raises void
report_locked_log(Oid table)
{
	ereport(ERROR,
			(errcode(ERRCODE_LOCK_NOT_AVAILABLE),
			 errmsg("could not lock the log of %s", qualified_name(table)),
			 errdetail("A transaction that has written a copied table is slow to commit."),
			 errhint("Look for it in pg_prepared_xacts and pg_stat_activity, and try again.")));
}

void
stop_following(Oid table)
{
	int64 give_up_at = now_ms() + LOCK_PATIENCE_MS;

	if (find_plan(table)->phase == LOGGING)
		return;
	while (!attempt_unless_blocked(lock_logs, find_plan(table)))
	{
		if (now_ms() > give_up_at)
			report_locked_log(table);
		next_transaction_after(PAUSE_MS);
	}
	set_state(find_plan(table), STATE_PHASE, CharGetDatum(LOGGING));
	next_transaction();
}

bool
is_caught_up(const RewritePlan *plan, Snapshot snapshot)
{
	return !has_logged_changes(plan, snapshot) && !has_watched_keys(plan, snapshot);
}

void
report_falling_behind(Oid table)
{
	ereport(ERROR,
			(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			 errmsg("the copies of %s cannot catch up with its writers", qualified_name(table)),
			 errdetail("Changes are still logged, and the log grows until this step has run."),
			 errhint("Pause bulk jobs, and any that inserts rows before those that they point at. "
					 "Then try again, or run timeid_migration_undo_plan().")));
}

void
reject_copy(const RewritePlan *plan, Oid source)
{
	set_copied(plan, source, COPIED_FILLED, (Datum) 0);
	set_state(plan, STATE_IS_COMPARED, BoolGetDatum(false));
	next_transaction();
	ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("%s differs from its copy", qualified_name(source)),
					errdetail("The table was not changed."),
					errhint("Repeat the call, or ask for the plan again and run that. "
							"It copies this table anew.")));
}

static bool
is_outrun(CatchUp *state, double written, double share_done)
{
	TimeidRound round = {(double) state->backlog, written, share_done};

	return core_pace_is_outrun(&state->pace, &round, now_ms());
}

static void
check_pace(void *argument)
{
	CatchUp *state = argument;

	if (now_ms() < state->next_check)
		return;
	state->next_check = now_ms() + PACE_INTERVAL_MS;
	if (is_outrun(state, (double) (size_of_logs(state->round.plan) - state->backlog),
				  state->round.share_done))
		report_falling_behind(state->round.plan->table);
}

static void
check_deadline(void *argument)
{
	if (now_ms() > ((CatchUp *) argument)->next_check)
		ereport(ERROR, (errcode(ERRCODE_LOCK_NOT_AVAILABLE), errmsg("the round takes too long")));
}

static bool
run_last_round(void *argument)
{
	CatchUp *state = argument;
	Round *round = &state->round;

	lock_logs(round->plan);
	if (size_of_logs(round->plan) > LAST_ROUND_BYTES)
		return false;
	state->next_check = now_ms() + LAST_ROUND_MS;
	round->on_row = check_deadline;
	run_round(round, InvalidOid);
	if (!OidIsValid(round->broken))
		set_state(round->plan, STATE_PHASE, CharGetDatum(FOLLOWING));
	return true;
}

/* Writers turn to the other log, so the next snapshot sees all that this one will ever hold. */
static Oid
lock_larger_log(const RewritePlan *plan)
{
	Oid larger = plan->logs[size_of_log(plan->logs[1]) > size_of_log(plan->logs[0])];

	for (int tries = 0; tries < 1000 && size_of_log(larger) > SMALL_LOG_BYTES; tries++)
	{
		if (ConditionalLockRelationOid(larger, AccessExclusiveLock))
			return larger;
		CHECK_FOR_INTERRUPTS();
		pg_usleep(100);
	}
	return InvalidOid;
}

/* True once writers follow. */
static bool
run_next_round(CatchUp *state, RewritePlan *plan)
{
	bool is_last;

	state->backlog = size_of_logs(plan);
	state->round = (Round){.plan = plan, .argument = state};
	is_last = state->backlog <= LAST_ROUND_BYTES && attempt_unless_blocked(run_last_round, state);
	if (!is_last)
	{
		state->next_check = now_ms() + PACE_INTERVAL_MS;
		state->round = (Round){.plan = plan, .on_row = check_pace, .argument = state};
		run_round(&state->round, lock_larger_log(plan));
	}
	if (OidIsValid(state->round.broken))
		reject_copy(plan, state->round.broken);
	set_state(plan, STATE_LAST_CHANGE, FullTransactionIdGetDatum(GetTopFullTransactionId()));
	return is_last;
}

void
catch_up(Oid table)
{
	CatchUp state = {.pace = core_pace_start(now_ms())};

	stop_following(table);
	while (!run_next_round(&state, find_plan(table)))
	{
		/* Then the locks were the trouble, and not the backlog. */
		bool was_blocked = state.round.change_count == 0;

		next_transaction_after(was_blocked || state.backlog <= LAST_ROUND_BYTES ? PAUSE_MS : 0);
		if (!is_outrun(&state, (double) size_of_logs(find_plan(table)), 1))
			continue;
		if (was_blocked)
			report_locked_log(table);
		report_falling_behind(table);
	}
	next_transaction();
}
