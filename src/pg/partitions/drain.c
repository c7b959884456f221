/*
 * Moves the rows of a default partition as CLUSTER does: each version keeps its header, so every
 * snapshot sees what it saw. No row changes, so no trigger, foreign key or publication reacts.
 *
 * The default partition's files are set aside first. New partitions then find no row in their way.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/rewriteheap.h"
#include "access/tupconvert.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/pg_constraint.h"
#include "commands/tablecmds.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "tcop/utility.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "pg/rewrite/bounds.h"
#include "pg/rewrite/storage.h"
#include "pg/support/compat_storage.h"
#include "pg/support/relations.h"
#include "pg/support/search_path.h"
#include "pg/support/sql_call.h"

PG_FUNCTION_INFO_V1(timeid_drain);

typedef struct Destination
{
	Relation table;
	TupleConversionMap *map; /* NULL if its columns are the default partition's */
	RewriteState rewrite;
	int64 live_rows;
} Destination;

typedef struct Drain
{
	Relation aside;
	TupleDesc columns; /* the default partition's, which know the values of columns added later */
	AttrNumber key;
	Oid key_type;
	bytea *bounds;
	TransactionId horizon;
	int count;
	Destination *destinations; /* the default partition is the last */
	/* Of those that have removed a row: */
	TransactionId first_remover;
	TransactionId last_remover;
} Drain;

static void
open_destination(Drain *drain, Oid relid)
{
	Destination *destination = &drain->destinations[drain->count++];
	HeapTuple row = copy_of_class_row(relid);
	Form_pg_class class = (Form_pg_class) GETSTRUCT(row);
	Form_pg_class old =
		(Form_pg_class) GETSTRUCT(copy_of_class_row(RelationGetRelid(drain->aside)));

	destination->table = table_open(relid, AccessExclusiveLock);
	if (!has_uncommitted_storage(destination->table) ||
		destination->table->rd_tableam != drain->aside->rd_tableam ||
		RelationGetNumberOfBlocks(destination->table) > 0)
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("cannot drain into \"%s\", which is not an empty, ordinary table",
							   RelationGetRelationName(destination->table))));

	/* Nothing is frozen, which would show a standby's old snapshot rows from its future. */
	class->relfrozenxid = old->relfrozenxid;
	class->relminmxid = old->relminmxid;
	update_catalog_row(RelationRelationId, row);
	CommandCounterIncrement();
	destination->map = convert_tuples_by_name(
		drain->columns, CreateTupleDescCopy(RelationGetDescr(destination->table)));
}

static void
mark_not_valid(Oid constraint)
{
	HeapTuple row = SearchSysCacheCopy1(CONSTROID, ObjectIdGetDatum(constraint));

	if (!HeapTupleIsValid(row))
		elog(ERROR, "cache lookup failed for constraint %u", constraint);
	((Form_pg_constraint) GETSTRUCT(row))->convalidated = false;
	update_catalog_row(ConstraintRelationId, row);
	CacheInvalidateRelcacheByRelid(((Form_pg_constraint) GETSTRUCT(row))->conrelid);
}

static void
begin_moving(const Drain *drain, Destination *destination)
{
	Form_pg_class old =
		(Form_pg_class) GETSTRUCT(copy_of_class_row(RelationGetRelid(drain->aside)));

	destination->rewrite = begin_heap_rewrite(drain->aside, destination->table, drain->horizon,
											  old->relfrozenxid, old->relminmxid);
}

static void
note_remover(Drain *drain, TransactionId xid)
{
	if (!TransactionIdIsValid(drain->first_remover) ||
		TransactionIdPrecedes(xid, drain->first_remover))
		drain->first_remover = xid;
	if (!TransactionIdIsValid(drain->last_remover) ||
		TransactionIdFollows(xid, drain->last_remover))
		drain->last_remover = xid;
}

static HTSV_Result
state_of(Drain *drain, HeapTuple row, Buffer buffer)
{
	HTSV_Result state;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	state = HeapTupleSatisfiesVacuum(row, drain->horizon, buffer);
	if ((state == HEAPTUPLE_DEAD || state == HEAPTUPLE_RECENTLY_DEAD) &&
		!HeapTupleHeaderXminInvalid(row->t_data) &&
		TransactionIdIsNormal(HeapTupleHeaderGetUpdateXid(row->t_data)))
		note_remover(drain, HeapTupleHeaderGetUpdateXid(row->t_data));
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	return state;
}

/* Formed anew, with the values of columns that were added since, and without those dropped. */
static HeapTuple
reformed(const Drain *drain, const Destination *destination, HeapTuple row)
{
	Datum *values;
	bool *nulls;

	if (destination->map != NULL)
		return execute_attr_map_tuple(row, destination->map);
	values = palloc(drain->columns->natts * sizeof(Datum));
	nulls = palloc(drain->columns->natts * sizeof(bool));
	heap_deform_tuple(row, drain->columns, values, nulls);
	for (int i = 0; i < drain->columns->natts; i++)
		nulls[i] = nulls[i] || TupleDescAttr(drain->columns, i)->attisdropped;
	return heap_form_tuple(drain->columns, values, nulls);
}

static void
move_row(Drain *drain, HeapTuple row, Buffer buffer)
{
	HTSV_Result state = state_of(drain, row, buffer);
	bool is_null;
	Datum key = heap_getattr(row, drain->key, drain->columns, &is_null);
	int range = is_null ? NO_RANGE : range_of_key(drain->bounds, key, drain->key_type);
	Destination *destination = &drain->destinations[range == NO_RANGE ? drain->count - 1 : range];

	if (state == HEAPTUPLE_DEAD)
	{
		rewrite_heap_dead_tuple(destination->rewrite, row);
		return;
	}
	rewrite_heap_tuple(destination->rewrite, row, reformed(drain, destination, row));
	destination->live_rows += state == HEAPTUPLE_LIVE;
}

static void
move_rows(Drain *drain)
{
	SysScanDesc scan = systable_beginscan(drain->aside, InvalidOid, false, SnapshotAny, 0, NULL);
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "timeid row", ALLOCSET_DEFAULT_SIZES);
	HeapTuple row;

	for (int i = 0; i < drain->count; i++)
		begin_moving(drain, &drain->destinations[i]);
	while (HeapTupleIsValid(row = systable_getnext(scan)))
	{
		MemoryContext caller = MemoryContextSwitchTo(context);

		CHECK_FOR_INTERRUPTS();
		move_row(drain, row, ((BufferHeapTupleTableSlot *) scan->slot)->buffer);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(context);
	}
	systable_endscan(scan);
	for (int i = 0; i < drain->count; i++)
		end_heap_rewrite(drain->destinations[i].rewrite);
}

static void
build_indexes(const Drain *drain)
{
	int settings = use_default_search_path();

	for (int i = 0; i < drain->count; i++)
	{
		rebuild_indexes_for_all_snapshots(drain->destinations[i].table);
		/* So that autovacuum analyzes it. */
		if (i < drain->count - 1)
			pgstat_count_heap_insert(drain->destinations[i].table,
									 drain->destinations[i].live_rows);
	}
	AtEOXact_GUC(false, settings);
}

/* As a vacuum does, for a standby without feedback that still sees a row which was left out. */
static void
cancel_snapshots_of_dropped_rows(const Drain *drain, Relation source)
{
	TransactionId latest = removal_horizon(source);
	FullTransactionId next = ReadNextFullTransactionId();

	if (!TransactionIdIsValid(drain->first_remover) ||
		!TransactionIdPrecedes(drain->first_remover, latest))
		return;
	TransactionIdRetreat(latest);
	if (TransactionIdPrecedes(drain->last_remover, latest))
		latest = drain->last_remover;
	next.value -= (uint32) (XidFromFullTransactionId(next) - latest);
	cancel_standby_snapshots(next);
}

static void
drop_table(Relation table)
{
	ObjectAddress address = {RelationRelationId, RelationGetRelid(table), 0};

	table_close(table, NoLock);
	performDeletion(&address, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
	CommandCounterIncrement();
}

/* drain(parent, step, until, patience): the new partitions, up to a batch of them */
Datum
timeid_drain(PG_FUNCTION_ARGS)
{
	Datum parent = PG_GETARG_DATUM(0);
	Datum ranges;
	Relation source;
	Drain drain = {0};
	Datum partitions;
	ListCell *cell;

	PreventCommandIfReadOnly("a drain");
	require_ownership(PG_GETARG_OID(0));
	ranges = call_sql_function("lock_for_drain", PG_NARGS(), fcinfo->args);
	if (ranges == (Datum) 0)
		PG_RETURN_NULL();

	source = open_own_table(DatumGetObjectId(call_sql("default_partition", parent)),
							AccessExclusiveLock);
	CheckTableNotInUse(source, "a drain");
	drain.columns = CreateTupleDescCopyConstr(RelationGetDescr(source));
	drain.key = get_attnum(RelationGetRelid(source),
						   NameStr(*DatumGetName(call_sql("partition_key", parent))));
	drain.key_type = DatumGetObjectId(call_sql("partition_key_type", parent));
	drain.bounds =
		DatumGetByteaP(call_sql("packed_bounds", ObjectIdGetDatum(drain.key_type), ranges));
	drain.aside = table_open(set_storage_aside(RelationGetRelid(source)), NoLock);
	drain.horizon = removal_horizon(source);
	table_close(source, NoLock);

	partitions = call_sql("add_partitions", parent, ranges);
	foreach (cell, oids_in(call_sql("unproven_constraints", parent, partitions)))
		mark_not_valid(lfirst_oid(cell));
	drain.destinations = palloc0((list_length(oids_in(partitions)) + 1) * sizeof(Destination));
	foreach (cell, oids_in(partitions))
		open_destination(&drain, lfirst_oid(cell));
	open_destination(&drain, DatumGetObjectId(call_sql("default_partition", parent)));

	move_rows(&drain);
	build_indexes(&drain);
	cancel_snapshots_of_dropped_rows(&drain, drain.destinations[drain.count - 1].table);
	for (int i = 0; i < drain.count; i++)
		table_close(drain.destinations[i].table, NoLock);
	drop_table(drain.aside);
	return partitions;
}
