#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_class.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "storage/lock.h"
#include "tcop/utility.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "pg/rewrite/transactions.h"
#include "pg/support/compat.h"
#include "pg/support/relations.h"

MemoryContext step_context = NULL;

static void
commit(void)
{
	MemoryContextSwitchTo(step_context);
	SPI_commit();
	SPI_start_transaction();
	InvalidateCatalogSnapshot();
}

static void
begin_work(void)
{
	XactIsoLevel = XACT_READ_COMMITTED;
	PushActiveSnapshot(GetTransactionSnapshot());
	MemoryContextSwitchTo(TopTransactionContext);
}

/* Not the lock on the relation, so it stops no client. */
static LOCKTAG
lock_for(Oid table)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, RelationRelationId, table, 0);
	return tag;
}

void
begin_step(FunctionCallInfo fcinfo, Oid table)
{
	LOCKTAG tag = lock_for(table);

	if (fcinfo->context == NULL || !IsA(fcinfo->context, CallContext) ||
		((CallContext *) fcinfo->context)->atomic)
		ereport(
			ERROR,
			(errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
			 errmsg("a timeid plan cannot run inside a transaction block"),
			 errdetail("It commits as it goes, so that it holds up nobody. Nothing was done."),
			 errhint("Send each CALL on its own, in autocommit mode. In Django, set "
					 "atomic = False on the migration; in Rails, call disable_ddl_transaction!.")));
	PreventCommandIfReadOnly("a timeid plan");
	require_ownership(table);

	SPI_connect_ext(SPI_OPT_NONATOMIC);
	step_context = CurrentMemoryContext;
	commit();
	/* For the session, which lets go of it after an error. */
	LockAcquire(&tag, ExclusiveLock, true, false);
	AcceptInvalidationMessages();
	begin_work();
	require_ownership(table);
}

void
next_transaction(void)
{
	next_transaction_after(0);
}

void
next_transaction_after(long milliseconds)
{
	PopActiveSnapshot();
	commit();
	if (milliseconds > 0)
	{
		(void) WaitLatch(MyLatch, WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, milliseconds,
						 PG_WAIT_EXTENSION);
		CHECK_FOR_INTERRUPTS();
	}
	begin_work();
}

void
end_step(Oid table)
{
	LOCKTAG tag = lock_for(table);

	PopActiveSnapshot();
	commit();
	LockRelease(&tag, ExclusiveLock, true);
	SPI_finish();
}
