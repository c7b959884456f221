/* The steps between the first and the swap. */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/fmgrprotos.h"
#include "utils/snapmgr.h"

#include "pg/rewrite/catch_up.h"
#include "pg/rewrite/compare.h"
#include "pg/rewrite/fill.h"
#include "pg/rewrite/snapshots.h"
#include "pg/rewrite/steps.h"
#include "pg/support/transactions.h"
#include "pg/support/sql_call.h"

void
copy_step(Oid table, Datum source_name)
{
	Datum source = DirectFunctionCall1(text_regclass, source_name);

	if (!DatumGetBool(call_sql("needs_filling", ObjectIdGetDatum(table), source)))
		return;
	stop_following(table);
	/* The notices name the table as the caller would. */
	fill_copies(find_plan(table), DatumGetObjectId(source),
				DatumGetCString(DirectFunctionCall1(regclassout, source)));
}

void
follow_step(Oid table, Datum unused)
{
	List *stale;
	RewritePlan *plan;

	call_sql("require_filled", ObjectIdGetDatum(table));
	while ((stale = oids_in(call_sql("reindexed_sources", ObjectIdGetDatum(table)))) != NIL)
	{
		Oid source = linitial_oid(stale);

		/* First, since the log may hold the removal of a row that is a duplicate now. */
		catch_up(table);
		stop_following(table);
		reindex_copies(find_plan(table), source);
		next_transaction();
	}

	plan = find_plan(table);
	if (plan->phase == LOGGING || !is_caught_up(plan, GetActiveSnapshot()))
		catch_up(table);
	if (find_plan(table)->phase == FOLLOWING)
	{
		wait_for_older_snapshots(find_plan(table)->last_change);
		set_state(find_plan(table), STATE_PHASE, CharGetDatum(READY));
	}
	next_transaction();
}

/* Returns a table that differs from its copies, if there is one. */
static Oid
find_difference(const RewritePlan *plan, Snapshot snapshot)
{
	ListCell *cell;

	foreach (cell, read_copied_tables(plan))
	{
		if (!matches_copies(plan, lfirst(cell), snapshot))
			return ((CopiedTable *) lfirst(cell))->source;
	}
	return InvalidOid;
}

void
compare_step(Oid table, Datum unused)
{
	for (int tries = 0; tries < MAX_CATCH_UPS; tries++)
	{
		RewritePlan *plan;
		Oid source;

		follow_step(table, unused);
		plan = find_plan(table);
		if (!is_caught_up(plan, GetActiveSnapshot()))
			continue;
		source = find_difference(plan, GetActiveSnapshot());
		if (OidIsValid(source))
			reject_copy(plan, source);
		set_state(plan, STATE_IS_COMPARED, BoolGetDatum(true));
		next_transaction();
		return;
	}
	report_falling_behind(table);
}
