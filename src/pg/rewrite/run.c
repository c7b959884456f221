/* The ways in: one step, or all that remain of a plan. */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"

#include "pg/rewrite/plan.h"
#include "pg/rewrite/steps.h"
#include "pg/support/relations.h"
#include "pg/support/sql_call.h"
#include "pg/support/transactions.h"

PG_FUNCTION_INFO_V1(timeid_run_step);
PG_FUNCTION_INFO_V1(timeid_widen);
PG_FUNCTION_INFO_V1(timeid_migrate);
PG_FUNCTION_INFO_V1(timeid_partition_table);

/* The right to run a table's plan. It is not the lock on the relation, so it stops no client. */
typedef struct Turn
{
	Oid table;
	Datum name;
	LOCKTAG lock; /* the session's, which lets go of it on an error */
} Turn;

static void
wait_for_turn(Turn *turn, Oid table)
{
	require_ownership(table);
	MemoryContextSwitchTo(procedure_context);
	turn->table = table;
	turn->name = CStringGetTextDatum(qualified_name(table));
	SET_LOCKTAG_OBJECT(turn->lock, MyDatabaseId, RelationRelationId, table, 0);
	next_transaction_holding(&turn->lock);
}

/* Partitioning gives the name to another table, in this call or in one that it has waited for. */
static Oid
current_table(Turn *turn)
{
	while (get_rel_name(turn->table) == NULL)
	{
		LockRelease(&turn->lock, ExclusiveLock, true);
		wait_for_turn(turn, DatumGetObjectId(DirectFunctionCall1(text_regclass, turn->name)));
	}
	require_ownership(turn->table);
	return turn->table;
}

static void
end_turn(const Turn *turn)
{
	end_transactions();
	LockRelease(&turn->lock, ExclusiveLock, true);
}

static Step *
step_named(Datum name)
{
	static const struct
	{
		const char *name;
		Step *run;
	} steps[] = {
		{"prepare", prepare_step}, {"copy", copy_step}, {"follow", follow_step},
		{"compare", compare_step}, {"swap", swap_step}, {"finish", finish_step},
		{"undo", undo_step},
	};

	for (size_t i = 0; i < lengthof(steps); i++)
	{
		if (strcmp(steps[i].name, TextDatumGetCString(name)) == 0)
			return steps[i].run;
	}
	refuse_step(psprintf("a plan has no step \"%s\"", TextDatumGetCString(name)));
}

static void
require_argument(FunctionCallInfo fcinfo, int place, const char *name)
{
	if (PG_ARGISNULL(place))
		ereport(ERROR,
				(errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("%s cannot be NULL", name)));
}

/* run_step(table, step, argument) */
Datum
timeid_run_step(PG_FUNCTION_ARGS)
{
	Step *step;
	text *argument;
	Turn turn;

	require_argument(fcinfo, 0, "tbl");
	require_argument(fcinfo, 1, "step");
	require_argument(fcinfo, 2, "argument");
	step = step_named(PG_GETARG_DATUM(1));
	argument = PG_GETARG_TEXT_P_COPY(2);

	begin_transactions(fcinfo);
	wait_for_turn(&turn, PG_GETARG_OID(0));
	step(current_table(&turn), PointerGetDatum(argument));
	end_turn(&turn);
	PG_RETURN_VOID();
}

/* `planner` takes the same arguments as the procedure, and returns the steps. */
static Datum
run_plan(FunctionCallInfo fcinfo, const char *planner)
{
	Turn turn;
	Datum remaining;
	ListCell *cell;

	require_argument(fcinfo, 0, "tbl");
	begin_transactions(fcinfo);
	wait_for_turn(&turn, PG_GETARG_OID(0));
	fcinfo->args[0].value = ObjectIdGetDatum(current_table(&turn));
	remaining = call_sql_function(planner, PG_NARGS(), fcinfo->args);

	MemoryContextSwitchTo(procedure_context);
	foreach (cell, elements_of(datumCopy(remaining, false, -1)))
	{
		Datum step = PointerGetDatum(lfirst(cell));
		Oid table;

		next_transaction();
		table = current_table(&turn);
		step_named(field_of(step, "step"))(table, field_of(step, "argument"));
	}
	end_turn(&turn);
	PG_RETURN_VOID();
}

Datum
timeid_widen(PG_FUNCTION_ARGS)
{
	return run_plan(fcinfo, "steps_to_widen");
}

Datum
timeid_migrate(PG_FUNCTION_ARGS)
{
	return run_plan(fcinfo, "steps_to_migrate");
}

Datum
timeid_partition_table(PG_FUNCTION_ARGS)
{
	return run_plan(fcinfo, "steps_to_partition");
}
