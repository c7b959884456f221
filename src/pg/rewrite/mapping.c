#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "pg/migration/new_keys.h"
#include "pg/migration/uuid_text.h"
#include "pg/rewrite/bounds.h"
#include "pg/rewrite/form.h"
#include "pg/rewrite/mapping.h"
#include "pg/support/datum.h"

static raises void
report_outdated(Relation source)
{
	refuse_step(psprintf("the copy of \"%s\" is out of date", RelationGetRelationName(source)));
}

bool
is_abandoned(const CopiedTable *copied, Relation source)
{
	TupleDesc columns = RelationGetDescr(source);

	if (source->rd_rel->relfilenode != copied->source_file ||
		(size_t) columns->natts != strlen(copied->conversions))
		return true;
	for (int i = 0; i < columns->natts; i++)
	{
		if (TupleDescAttr(columns, i)->attisdropped != (copied->conversions[i] == DROPPED))
			return true;
	}
	return false;
}

/* Partitions are new tables, which have no dropped columns. */
static bool
is_left_out(const Mapping *mapping, int place)
{
	const char *conversions = mapping->copied->conversions;

	return conversions[place] == DROPPED && strchr(conversions, ROUTING_KEY) != NULL;
}

static bool
column_fits(const Mapping *mapping, int place, TupleDesc copied, int new_place)
{
	Oid own_type = TupleDescAttr(RelationGetDescr(mapping->source), place)->atttypid;
	Oid old_type = mapping->types[place];
	Oid new_type = TupleDescAttr(copied, new_place)->atttypid;

	switch ((Conversion) mapping->copied->conversions[place])
	{
		case DROPPED:
		case UNCHANGED:
			return new_type == own_type;
		case ROUTING_KEY:
			return new_type == own_type && (old_type == UUIDOID || old_type == INT8OID);
		case WIDENED:
			return new_type == INT8OID && lookup_type(old_type) == INT8OID;
		case PARSED:
			return new_type == UUIDOID && is_text_type(old_type);
		case DERIVED_KEY:
			return new_type == UUIDOID && mapping->keys != NULL &&
				   TupleDescAttr(copied, copied->natts - 1)->atttypid == old_type;
		case TEXT_LINK:
			return new_type == own_type && is_text_type(old_type) && mapping->keys != NULL &&
				   mapping->keys->key_type == UUIDOID;
		case LINK:
		case REQUIRED_LINK:
			return getBaseType(new_type) == UUIDOID && mapping->keys != NULL &&
				   can_link(old_type, mapping->keys->key_type);
	}
	return false;
}

/* A type can change without a rewrite, and a value of the wrong one could be read past its end. */
static bool
copy_fits(const Mapping *mapping, Relation copy)
{
	bool keeps_old_key = strchr(mapping->copied->conversions, DERIVED_KEY) != NULL;
	int count = RelationGetNumberOfAttributes(copy) - (keeps_old_key ? 1 : 0);
	int next = 0;

	for (int i = 0; i < RelationGetNumberOfAttributes(mapping->source); i++)
	{
		if (is_left_out(mapping, i))
			continue;
		if (next >= count || !column_fits(mapping, i, RelationGetDescr(copy), next++))
			return false;
	}
	return next == count && copy->rd_rel->relowner == mapping->source->rd_rel->relowner;
}

Copy *
open_copy(Mapping *mapping, int place)
{
	Copy *copy = &mapping->copies[place];

	if (copy->table != NULL)
		return copy;
	copy->place = place;
	copy->table = try_relation_open(list_nth_oid(mapping->copied->copies, place), RowExclusiveLock);
	if (copy->table == NULL || !copy_fits(mapping, copy->table))
		report_outdated(mapping->source);
	return copy;
}

Mapping *
begin_mapping(const RewritePlan *plan, const CopiedTable *copied, Relation source,
			  Snapshot snapshot)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "timeid mapping", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Mapping *mapping = palloc0(sizeof(Mapping));
	TupleDesc columns = RelationGetDescr(source);

	if (is_abandoned(copied, source))
		report_outdated(source);
	mapping->copied = copied;
	mapping->source = source;
	mapping->context = context;
	mapping->caller = caller;
	mapping->row_context = AllocSetContextCreate(context, "timeid row", ALLOCSET_DEFAULT_SIZES);
	mapping->types = palloc0(columns->natts * sizeof(Oid));
	for (int i = 0; i < columns->natts; i++)
	{
		if (copied->conversions[i] != DROPPED && copied->conversions[i] != UNCHANGED)
			mapping->types[i] = getBaseType(TupleDescAttr(columns, i)->atttypid);
	}
	if (plan->scheme != NULL)
		mapping->keys = open_key_times(plan, snapshot);
	mapping->copies = palloc0(list_length(copied->copies) * sizeof(Copy));
	mapping->row = MakeSingleTupleTableSlot(
		RelationGetDescr(open_copy(mapping, list_length(copied->copies) - 1)->table),
		&TTSOpsVirtual);

	mapping->privileges = become_role(source->rd_rel->relowner, plan->search_path);
	return mapping;
}

void
next_row(Mapping *mapping)
{
	CHECK_FOR_INTERRUPTS();
	MemoryContextSwitchTo(mapping->row_context);
	MemoryContextReset(mapping->row_context);
}

static Datum
map_link(const Mapping *mapping, int place, Datum value, Purpose purpose)
{
	bool is_required = mapping->copied->conversions[place] == REQUIRED_LINK;
	OldKey key = old_key(value, mapping->types[place], mapping->keys->key_type);
	Datum link;

	if (find_new_key(mapping->keys, &key, &link))
		return link;
	if (purpose == TO_STORE)
		note_missing_key(mapping->keys, &key, is_required);
	else if (purpose == TO_COMPARE && is_required)
		report_missing_key(mapping->keys, &key, mapping->source, (AttrNumber) (place + 1));
	return dangling_link(&key, mapping->keys->key_type);
}

static Datum
map_text_link(const Mapping *mapping, Datum value, Purpose purpose)
{
	Datum old = uuid_in_text(value);
	OldKey key;
	Datum link;

	if (old == (Datum) 0)
		return value;
	key = old_key(old, UUIDOID, UUIDOID);
	if (find_new_key(mapping->keys, &key, &link))
		return spelled_like(value, link);
	if (purpose == TO_STORE)
		note_missing_key(mapping->keys, &key, false);
	return value;
}

static Datum
map_value(const Mapping *mapping, const TupleTableSlot *row, int place, Purpose purpose)
{
	Datum value = row->tts_values[place];

	switch ((Conversion) mapping->copied->conversions[place])
	{
		case WIDENED:
			return widened(value, mapping->types[place]);
		case PARSED:
			return parsed_key(value, mapping->types[place]);
		case DERIVED_KEY:
			return new_key_of_row(mapping->keys, row);
		case LINK:
		case REQUIRED_LINK:
			return map_link(mapping, place, value, purpose);
		case TEXT_LINK:
			return map_text_link(mapping, value, purpose);
		default:
			return value;
	}
}

Copy *
map_row(Mapping *mapping, TupleTableSlot *row, Purpose purpose)
{
	TupleTableSlot *mapped = ExecClearTuple(mapping->row);
	TupleDesc columns = mapped->tts_tupleDescriptor;
	int range = NO_RANGE;
	int next = 0;

	slot_getallattrs(row);
	for (int i = 0; i < row->tts_tupleDescriptor->natts; i++)
	{
		Conversion conversion = (unsigned char) mapping->copied->conversions[i];
		bool is_null = row->tts_isnull[i] || conversion == DROPPED;

		if (is_left_out(mapping, i))
			continue;
		if (is_null && TupleDescAttr(columns, next)->attnotnull)
			report_outdated(mapping->source);
		mapped->tts_values[next] = is_null ? (Datum) 0 : map_value(mapping, row, i, purpose);
		mapped->tts_isnull[next++] = is_null;

		if (conversion == ROUTING_KEY && !is_null)
			range = range_of_key(mapping->copied->bounds, row->tts_values[i], mapping->types[i]);
		else if (conversion == DERIVED_KEY)
		{
			mapped->tts_values[columns->natts - 1] = row->tts_values[i];
			mapped->tts_isnull[columns->natts - 1] = is_null;
		}
	}
	ExecStoreVirtualTuple(mapped);
	return open_copy(mapping, range == NO_RANGE ? list_length(mapping->copied->copies) - 1 : range);
}

void
end_mapping(Mapping *mapping)
{
	MemoryContextSwitchTo(mapping->context);
	ExecDropSingleTupleTableSlot(mapping->row);
	for (int i = 0; i < list_length(mapping->copied->copies); i++)
	{
		Copy *copy = &mapping->copies[i];

		if (copy->finder != NULL)
			end_key_scan(copy->finder);
		if (copy->writer != NULL)
			end_writing(copy->writer);
		if (copy->table != NULL)
			relation_close(copy->table, NoLock);
	}
	if (mapping->keys != NULL)
		close_key_times(mapping->keys);
	restore_privileges(mapping->privileges);
	MemoryContextSwitchTo(mapping->caller);
	MemoryContextDelete(mapping->context);
}
