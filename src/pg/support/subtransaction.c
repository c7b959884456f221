#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/resowner.h"

#include "pg/support/subtransaction.h"

/* Returns the error that rolled it back, or NULL. */
static ErrorData *
run(Attempt body, void *argument, bool *was_kept)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;
	volatile bool is_kept = false;

	/* Two, because the server asserts that none is rolled back straight into a COMMIT. */
	HOLD_INTERRUPTS();
	BeginInternalSubTransaction(NULL);
	BeginInternalSubTransaction(NULL);
	RESUME_INTERRUPTS();
	PG_TRY();
	{
		is_kept = body(argument);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();

	/* An error that left one open would strand the session between COMMIT and ROLLBACK. */
	HOLD_INTERRUPTS();
	if (is_kept)
		ReleaseCurrentSubTransaction();
	else
		RollbackAndReleaseCurrentSubTransaction();
	ReleaseCurrentSubTransaction();
	RESUME_INTERRUPTS();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;

	*was_kept = is_kept;
	return error;
}

void
attempt(Attempt body, void *argument)
{
	bool is_kept;
	ErrorData *error = run(body, argument, &is_kept);

	if (error != NULL)
		ReThrowError(error);
}

bool
attempt_quietly(Attempt body, void *argument)
{
	bool is_kept;
	ErrorData *error = run(body, argument, &is_kept);

	if (error != NULL && error->sqlerrcode == ERRCODE_QUERY_CANCELED)
		ReThrowError(error);
	if (error != NULL)
		elog(DEBUG1, "timeid has taken back an attempt: %s", error->message);
	return is_kept;
}

bool
attempt_unless_blocked(Attempt body, void *argument)
{
	bool is_kept;
	ErrorData *error = run(body, argument, &is_kept);

	if (error != NULL && error->sqlerrcode != ERRCODE_LOCK_NOT_AVAILABLE &&
		error->sqlerrcode != ERRCODE_T_R_DEADLOCK_DETECTED)
		ReThrowError(error);
	return is_kept;
}

void
set_for_now(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}
