/* The first step: empty copies, and triggers that log every change from now on. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "pg/rewrite/alter.h"
#include "pg/rewrite/copies.h"
#include "pg/rewrite/plan.h"
#include "pg/rewrite/private_schema.h"
#include "pg/rewrite/steps.h"
#include "pg/support/sql_call.h"
#include "pg/support/subtransaction.h"

typedef struct Rehearsal
{
	Oid table;
	Datum request;
	/* What it finds: */
	Datum rewrite; /* 0 if the step has run already */
	Datum form;    /* the fingerprint of the sources */
	char *search_path;
	List *layouts; /* of the targets */
} Rehearsal;

/* Only PostgreSQL knows whether `id < 10` suits the new type, and what an index looks like. */
static bool
rehearse(void *argument)
{
	Rehearsal *rehearsal = argument;
	Datum sources;
	List *targets;
	ListCell *cell;

	MemoryContextSwitchTo(TopTransactionContext);
	rehearsal->rewrite =
		describe_and_lock("describe_new_plan", rehearsal->table, rehearsal->request);
	if (rehearsal->rewrite == (Datum) 0)
		return false;
	sources = call_sql("sources", rehearsal->rewrite);
	rehearsal->form = call_sql("form_fingerprint", sources);
	rehearsal->search_path = TextDatumGetCString(call_sql("search_path_for", sources));
	targets = alter_emptied(rehearsal->search_path, rehearsal->rewrite);
	foreach (cell, targets)
		rehearsal->layouts = lappend(rehearsal->layouts, layout_of(lfirst_oid(cell)));
	return false;
}

/* Returns a list of copies for each table. */
static List *
create_copies(Oid schema, List *tables, const Rehearsal *rehearsal)
{
	int settings = NewGUCNestLevel();
	List *all_copies = NIL;
	int next = 0;
	ListCell *cell;

	set_for_now("search_path", rehearsal->search_path);
	foreach (cell, tables)
	{
		Datum table = PointerGetDatum(lfirst(cell));
		int count = list_length(elements_of(field_of(table, "targets")));
		List *copies = NIL;

		for (int number = 1; number <= count; number++)
		{
			char *name =
				psprintf("copy_%u_%d", DatumGetObjectId(field_of(table, "source")), number);

			copies = lappend_oid(copies,
								 create_copy(schema, name, list_nth(rehearsal->layouts, next++)));
		}
		all_copies = lappend(all_copies, copies);
	}
	AtEOXact_GUC(false, settings);
	return all_copies;
}

void
prepare_step(Oid table, Datum request)
{
	Rehearsal rehearsal = {.table = table, .request = request};
	List *tables;
	List *copies;
	Oid schema;

	attempt(rehearse, &rehearsal);
	if (rehearsal.rewrite == (Datum) 0)
		return;

	tables = elements_of(field_of(rehearsal.rewrite, "tables"));
	schema = create_private_schema(table);
	copies = create_copies(schema, tables, &rehearsal);

	call_sql("lock_for_capture", rehearsal.rewrite, rehearsal.form);
	for (int i = 0; i < list_length(tables); i++)
	{
		Datum copied = PointerGetDatum(list_nth(tables, i));

		add_capture_trigger(schema, DatumGetObjectId(field_of(copied, "source")));
		insert_private_row(
			schema, COPIED_TABLES,
			call_sql("new_copy_state", copied, oid_array(list_nth(copies, i), REGCLASSOID)));
	}
	insert_private_row(schema, STATE_TABLE, call_sql("new_state", rehearsal.rewrite));
}
