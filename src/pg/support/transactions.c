#include "postgres.h"

#include "access/xact.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "tcop/utility.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "pg/support/compat.h"
#include "pg/support/transactions.h"

MemoryContext procedure_context = NULL;

static void
commit(void)
{
	MemoryContextSwitchTo(procedure_context);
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

static void
end_work(void)
{
	PopActiveSnapshot();
	commit();
}

void
begin_transactions(FunctionCallInfo fcinfo)
{
	if (fcinfo->context == NULL || !IsA(fcinfo->context, CallContext) ||
		((CallContext *) fcinfo->context)->atomic)
		ereport(
			ERROR,
			(errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
			 errmsg("this call cannot run inside a transaction block"),
			 errdetail("It commits as it goes, so that it holds up nobody. Nothing was done."),
			 errhint("Send each CALL on its own, in autocommit mode. In Django, set "
					 "atomic = False on the migration; in Rails, call disable_ddl_transaction!.")));
	PreventCommandIfReadOnly("CALL");

	SPI_connect_ext(SPI_OPT_NONATOMIC);
	procedure_context = CurrentMemoryContext;
	commit();
	begin_work();
}

void
next_transaction(void)
{
	end_work();
	begin_work();
}

void
next_transaction_after(long milliseconds)
{
	end_work();
	(void) WaitLatch(MyLatch, WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, milliseconds, PG_WAIT_EXTENSION);
	CHECK_FOR_INTERRUPTS();
	begin_work();
}

void
next_transaction_holding(const LOCKTAG *session_lock)
{
	end_work();
	LockAcquire(session_lock, ExclusiveLock, true, false);
	AcceptInvalidationMessages();
	begin_work();
}

void
end_transactions(void)
{
	end_work();
	SPI_finish();
}
