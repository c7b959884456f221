#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"
#include "utils/xid8.h"

#include "pg/rewrite/plan.h"
#include "pg/support/relations.h"
#include "pg/support/sql_call.h"

PG_FUNCTION_INFO_V1(timeid_read_state);
PG_FUNCTION_INFO_V1(timeid_read_copied_tables);

/* Indexed by column number, with 0 for NULL. The state is the wider of the two kinds of row. */
typedef struct Row
{
	HeapTuple tuple;
	Datum values[STATE_STOPS_PG_UPGRADE + 1];
	bool nulls[STATE_STOPS_PG_UPGRADE + 1];
} Row;

char *
plan_schema_name(Oid table)
{
	return psprintf("pg_timeid_%u", table);
}

char *
log_name(int place)
{
	return psprintf("log_%d", place + 1);
}

Oid
private_relation(Oid schema, const char *name)
{
	Oid relid = get_relname_relid(name, schema);

	if (!OidIsValid(relid))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("a timeid plan has lost its table \"%s\"", name),
						errhint("Run timeid_migration_undo_plan(), and start over.")));
	return relid;
}

/* All of them, unless `source` is valid. */
static List *
read_rows(Oid schema, const char *name, Oid source)
{
	Relation table = relation_open(private_relation(schema, name), AccessShareLock);
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	bool has_key = OidIsValid(source);
	Oid index = has_key ? private_relation(schema, COPIED_TABLES "_key") : InvalidOid;
	List *rows = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&key, COPIED_SOURCE, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(source));
	scan = systable_beginscan(table, index, has_key, snapshot, has_key ? 1 : 0, &key);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Row *row = palloc0(sizeof(Row));

		row->tuple = heap_copytuple(tuple);
		heap_deform_tuple(row->tuple, RelationGetDescr(table), row->values + 1, row->nulls + 1);
		rows = lappend(rows, row);
	}
	systable_endscan(scan);
	UnregisterSnapshot(snapshot);
	relation_close(table, AccessShareLock);
	return rows;
}

static Row *
read_row(Oid schema, const char *name, Oid source)
{
	List *rows = read_rows(schema, name, source);

	if (list_length(rows) != 1)
		refuse_step(OidIsValid(source) ? "the plan does not copy that table"
									   : "the plan has lost its state");
	return linitial(rows);
}

RewritePlan *
read_plan(Oid schema)
{
	const Datum *state = read_row(schema, STATE_TABLE, InvalidOid)->values;
	RewritePlan *plan = palloc(sizeof(RewritePlan));

	*plan = (RewritePlan){
		.schema = schema,
		.table = DatumGetObjectId(state[STATE_TABLE_ID]),
		.scheme = state[STATE_SCHEME] ? TextDatumGetCString(state[STATE_SCHEME]) : NULL,
		.key_column = DatumGetInt16(state[STATE_KEY_COLUMN]),
		.time_column = DatumGetInt16(state[STATE_TIME_COLUMN]),
		.time_zone = state[STATE_TIME_ZONE] ? TextDatumGetCString(state[STATE_TIME_ZONE]) : NULL,
		.salt = state[STATE_SALT] ? DatumGetTextP(state[STATE_SALT]) : cstring_to_text(""),
		.search_path = TextDatumGetCString(state[STATE_SEARCH_PATH]),
		.started = DatumGetTimestampTz(state[STATE_STARTED]),
		.phase = DatumGetChar(state[STATE_PHASE]),
		.last_change = DatumGetFullTransactionId(state[STATE_LAST_CHANGE]),
		.is_compared = DatumGetBool(state[STATE_IS_COMPARED]),
	};
	for (int i = 0; i < LOG_COUNT; i++)
		plan->logs[i] = private_relation(schema, log_name(i));
	return plan;
}

RewritePlan *
find_plan(Oid table)
{
	Oid schema = get_namespace_oid(plan_schema_name(table), true);

	return OidIsValid(schema) ? read_plan(schema) : NULL;
}

static CopiedTable *
copied_table_in(const Row *row)
{
	CopiedTable *table = palloc(sizeof(CopiedTable));

	*table = (CopiedTable){
		.source = DatumGetObjectId(row->values[COPIED_SOURCE]),
		.conversions = TextDatumGetCString(row->values[COPIED_CONVERSIONS]),
		.bounds = DatumGetByteaP(row->values[COPIED_BOUNDS]),
		.source_file = DatumGetObjectId(row->values[COPIED_SOURCE_FILE]),
		.copies = oids_in(row->values[COPIED_COPIES]),
	};
	return table;
}

CopiedTable *
read_copied_table(const RewritePlan *plan, Oid source)
{
	return copied_table_in(read_row(plan->schema, COPIED_TABLES, source));
}

List *
read_copied_tables(const RewritePlan *plan)
{
	List *tables = NIL;
	ListCell *cell;

	foreach (cell, read_rows(plan->schema, COPIED_TABLES, InvalidOid))
		tables = lappend(tables, copied_table_in(lfirst(cell)));
	return tables;
}

static void
set_value(Oid schema, const char *name, Oid source, int column, Datum value)
{
	Oid relid = private_relation(schema, name);
	bool is_null = value == (Datum) 0 && !get_typbyval(get_atttype(relid, (AttrNumber) column));

	update_catalog_row(
		relid, with_value(read_row(schema, name, source)->tuple, relid, column, value, is_null));
	CommandCounterIncrement();
}

void
set_state(const RewritePlan *plan, StateColumn column, Datum value)
{
	set_value(plan->schema, STATE_TABLE, InvalidOid, column, value);
}

void
set_copied(const RewritePlan *plan, Oid source, CopiedColumn column, Datum value)
{
	set_value(plan->schema, COPIED_TABLES, source, column, value);
}

void
refuse_step(const char *reason)
{
	ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), errmsg("%s", reason),
					errhint("Repeat the call, or ask for the plan again and run that.")));
}

static Datum
as_result(FunctionCallInfo fcinfo, Row *row)
{
	TupleDesc columns;

	get_call_result_type(fcinfo, NULL, &columns);
	return HeapTupleGetDatum(heap_form_tuple(columns, row->values + 1, row->nulls + 1));
}

static List *
rows_of_plan(Oid table, const char *name)
{
	Oid schema = get_namespace_oid(plan_schema_name(table), true);
	Oid relid = OidIsValid(schema) ? get_relname_relid(name, schema) : InvalidOid;

	if (!OidIsValid(relid))
		return NIL;
	/* The plan may end meanwhile. */
	LockRelationOid(relid, AccessShareLock);
	if (get_rel_name(relid) == NULL || get_rel_name(table) == NULL)
		return NIL;
	return read_rows(schema, name, InvalidOid);
}

/* read_state(table) */
Datum
timeid_read_state(PG_FUNCTION_ARGS)
{
	List *rows = rows_of_plan(PG_GETARG_OID(0), STATE_TABLE);
	Row *state;

	if (rows == NIL)
		PG_RETURN_NULL();
	state = linitial(rows);
	state->nulls[STATE_SALT] = true;
	/* It may hold a salt as well, or bounds that tell when the table has had rows. */
	if (!has_privs_of_role(GetUserId(), owner_of(PG_GETARG_OID(0))))
		state->nulls[STATE_REQUEST] = true;
	return as_result(fcinfo, state);
}

/* read_copied_tables(table) */
Datum
timeid_read_copied_tables(PG_FUNCTION_ARGS)
{
	FuncCallContext *call;

	if (SRF_IS_FIRSTCALL())
	{
		MemoryContext caller;

		call = SRF_FIRSTCALL_INIT();
		caller = MemoryContextSwitchTo(call->multi_call_memory_ctx);
		call->user_fctx = rows_of_plan(PG_GETARG_OID(0), COPIED_TABLES);
		MemoryContextSwitchTo(caller);
	}
	call = SRF_PERCALL_SETUP();
	if (call->call_cntr < (uint64) list_length(call->user_fctx))
	{
		Row *row = list_nth(call->user_fctx, (int) call->call_cntr);
		Datum result;

		row->nulls[COPIED_BOUNDS] = true;
		result = as_result(fcinfo, row);
		SRF_RETURN_NEXT(call, result);
	}
	SRF_RETURN_DONE(call);
}
