#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_class.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "storage/lock.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "pg/rewrite/transactions.h"
#include "pg/support/compat.h"
#include "pg/support/relations.h"

MemoryContext step_context = NULL;

static LOCKTAG held;
static bool is_holding = false;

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

Oid
hold_plan_of(Oid table)
{
	Datum name;

	require_ownership(table);
	MemoryContextSwitchTo(step_context);
	name = CStringGetTextDatum(qualified_name(table));
	PopActiveSnapshot();
	commit();
	if (is_holding)
		LockRelease(&held, ExclusiveLock, true);

	/* Not the lock on the relation, so it stops no client. A session lets go of it on an error. */
	SET_LOCKTAG_OBJECT(held, MyDatabaseId, RelationRelationId, table, 0);
	LockAcquire(&held, ExclusiveLock, true, false);
	is_holding = true;
	AcceptInvalidationMessages();
	begin_work();
	if (get_rel_name(table) == NULL)
		return hold_plan_of(DatumGetObjectId(DirectFunctionCall1(text_regclass, name)));
	require_ownership(table);
	return table;
}

Oid
begin_steps(FunctionCallInfo fcinfo)
{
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

	SPI_connect_ext(SPI_OPT_NONATOMIC);
	step_context = CurrentMemoryContext;
	is_holding = false;
	commit();
	begin_work();
	return hold_plan_of(PG_GETARG_OID(0));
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
end_steps(void)
{
	PopActiveSnapshot();
	commit();
	LockRelease(&held, ExclusiveLock, true);
	SPI_finish();
}
