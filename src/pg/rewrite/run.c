/* The ways in: one step, or all that remain of a plan. */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"

#include "pg/rewrite/plan.h"
#include "pg/rewrite/steps.h"
#include "pg/rewrite/transactions.h"
#include "pg/support/relations.h"
#include "pg/support/sql_call.h"

PG_FUNCTION_INFO_V1(timeid_run_step);
PG_FUNCTION_INFO_V1(timeid_widen);
PG_FUNCTION_INFO_V1(timeid_migrate);
PG_FUNCTION_INFO_V1(timeid_partition_table);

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

	require_argument(fcinfo, 0, "tbl");
	require_argument(fcinfo, 1, "step");
	require_argument(fcinfo, 2, "argument");
	step = step_named(PG_GETARG_DATUM(1));
	argument = PG_GETARG_TEXT_P_COPY(2);

	step(begin_steps(fcinfo), PointerGetDatum(argument));
	end_steps();
	PG_RETURN_VOID();
}

/* `planner` takes the same arguments as the procedure, and returns the steps. */
static Datum
run_plan(FunctionCallInfo fcinfo, const char *planner)
{
	Oid table;
	Datum remaining;
	List *steps;
	Datum name;
	ListCell *cell;

	require_argument(fcinfo, 0, "tbl");
	table = begin_steps(fcinfo);
	fcinfo->args[0].value = ObjectIdGetDatum(table);
	remaining = call_sql_function(planner, PG_NARGS(), fcinfo->args);

	MemoryContextSwitchTo(step_context);
	steps = elements_of(datumCopy(remaining, false, -1));
	name = CStringGetTextDatum(qualified_name(table));
	foreach (cell, steps)
	{
		Datum step = PointerGetDatum(lfirst(cell));

		next_transaction();
		/* Partitioning gives the name to another table. */
		if (get_rel_name(table) == NULL)
			table = hold_plan_of(DatumGetObjectId(DirectFunctionCall1(text_regclass, name)));
		step_named(field_of(step, "step"))(table, field_of(step, "argument"));
	}
	end_steps();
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
