/* The swap, and the steps after it. */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_namespace.h"
#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/snapmgr.h"

#include "pg/rewrite/alter.h"
#include "pg/rewrite/catch_up.h"
#include "pg/rewrite/private_schema.h"
#include "pg/rewrite/steps.h"
#include "pg/rewrite/storage.h"
#include "pg/support/transactions.h"
#include "pg/support/relations.h"
#include "pg/support/sql_call.h"

static bool
is_ready(Oid table)
{
	RewritePlan *plan = find_plan(table);
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	bool is_settled = plan->phase == READY && plan->is_compared && is_caught_up(plan, snapshot);

	UnregisterSnapshot(snapshot);
	return is_settled && oids_in(call_sql("reindexed_sources", ObjectIdGetDatum(table))) == NIL;
}

/* Returns the table that has the name now; InvalidOid if the copies had fallen behind. */
static Oid
try_swap(Oid table, Datum script)
{
	RewritePlan *plan = find_plan(table);
	Datum rewrite;
	List *copies;
	List *targets;

	/* Before the locks, since a standby may wait a while before it cancels them. */
	if (read_copied_tables(plan) != NIL)
		cancel_standby_snapshots(plan->last_change);
	/* Before PostgreSQL 15, the first look at the statistics can take half a second. */
	pgstat_fetch_stat_tabentry(table);
	rewrite = describe_and_lock("describe_for_swap", table, script);
	if (!is_ready(table))
		return InvalidOid;

	copies = oids_in(call_sql("copies_of", rewrite));
	detach_private_schema(plan->schema);
	targets = alter_emptied(plan->search_path, rewrite);
	if (list_length(targets) != list_length(copies))
		refuse_step("the tables have changed since they were copied");
	for (int i = 0; i < list_length(targets); i++)
		take_storage(list_nth_oid(targets, i), list_nth_oid(copies, i));

	table = DatumGetObjectId(call_sql("end_swap", rewrite));
	/*
	 * This makes every session parse its cached statements again. One in a trigger function that
	 * only uses NEW does not depend on the table, and would go on expecting the old types.
	 */
	CacheInvalidateCatalog(NamespaceRelationId);
	attach_private_schema(plan->schema, table);
	set_state(plan, STATE_TABLE_ID, ObjectIdGetDatum(table));
	set_state(plan, STATE_PHASE, CharGetDatum(SWAPPED));
	set_state(plan, STATE_AFTERWARDS, call_sql("later_steps", rewrite));
	return table;
}

/* In a transaction of its own, so that the swap's locks are not held for it. */
static void
drop_if_finished(Oid table)
{
	next_transaction();
	if (DatumGetBool(call_sql("is_finished", ObjectIdGetDatum(table))))
		undo_step(table, (Datum) 0);
}

void
swap_step(Oid table, Datum script)
{
	call_sql("require_comparison", ObjectIdGetDatum(table));
	for (int tries = 0; tries < MAX_CATCH_UPS; tries++)
	{
		Oid swapped;

		if (!is_ready(table))
			follow_step(table, (Datum) 0);
		if (!find_plan(table)->is_compared)
			compare_step(table, (Datum) 0);
		swapped = try_swap(table, script);
		if (OidIsValid(swapped))
		{
			drop_if_finished(swapped);
			return;
		}
		/* No lock is held while a backlog is applied. */
		next_transaction();
	}
	report_falling_behind(table);
}

/* With the caller's search_path, which a materialized view's own functions may count on. */
void
finish_step(Oid table, Datum purpose)
{
	Datum script = call_sql("later_step_sql", ObjectIdGetDatum(table), purpose);

	if (script != (Datum) 0)
	{
		SPI_connect();
		SPI_execute(TextDatumGetCString(script), false, 0);
		SPI_finish();
		set_state(find_plan(table), STATE_AFTERWARDS,
				  call_sql("later_steps_but", ObjectIdGetDatum(table), purpose));
	}
	drop_if_finished(table);
}

/* It reads nothing of the plan's state, whatever has become of that. */
void
undo_step(Oid table, Datum unused)
{
	Oid schema = get_namespace_oid(plan_schema_name(table), true);

	if (!OidIsValid(schema))
		return;
	lock_out_autovacuum(schema);
	call_sql("lock_for_undo", ObjectIdGetDatum(schema));
	drop_private_schema(schema);
}
