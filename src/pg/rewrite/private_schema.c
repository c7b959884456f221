#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/reloptions.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/heap.h"
#include "catalog/indexing.h"
#include "catalog/namespace.h"
#include "catalog/pg_am.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_trigger.h"
#include "catalog/pg_type.h"
#include "catalog/toasting.h"
#include "commands/defrem.h"
#include "commands/extension.h"
#include "nodes/makefuncs.h"
#include "parser/parse_type.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "pg/rewrite/plan.h"
#include "pg/rewrite/private_schema.h"
#include "pg/support/members.h"
#include "pg/support/relations.h"

static void
goes_with(Oid catalog, Oid object, Oid other_catalog, Oid other)
{
	recordDependencyOn(&(ObjectAddress){catalog, object, 0},
					   &(ObjectAddress){other_catalog, other, 0}, DEPENDENCY_AUTO);
}

void
yield_to_drops(Oid relid)
{
	Relation dependencies = relation_open(DependRelationId, RowExclusiveLock);
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple row;

	CommandCounterIncrement();
	ScanKeyInit(&keys[0], Anum_pg_depend_classid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(RelationRelationId));
	ScanKeyInit(&keys[1], Anum_pg_depend_objid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(relid));
	scan = systable_beginscan(dependencies, DependDependerIndexId, true, NULL, 2, keys);
	while (HeapTupleIsValid(row = systable_getnext(scan)))
	{
		if (((Form_pg_depend) GETSTRUCT(row))->deptype != DEPENDENCY_NORMAL)
			continue;
		row = heap_copytuple(row);
		((Form_pg_depend) GETSTRUCT(row))->deptype = DEPENDENCY_AUTO;
		CatalogTupleUpdate(dependencies, &row->t_self, row);
	}
	systable_endscan(scan);
	relation_close(dependencies, RowExclusiveLock);
	CommandCounterIncrement();
}

/* An internal one: dumps leave it out, and only a superuser can disable it. */
static Oid
add_trigger(Oid table, const char *function, List *arguments)
{
	CreateTrigStmt *trigger = makeNode(CreateTrigStmt);

	trigger->trigname = psprintf("timeid_%s", function);
	trigger->args = arguments;
	trigger->row = true;
	trigger->timing = TRIGGER_TYPE_AFTER;
	trigger->events = TRIGGER_TYPE_INSERT | TRIGGER_TYPE_UPDATE | TRIGGER_TYPE_DELETE;
	return CreateTriggerFiringOn(trigger, NULL, table, InvalidOid, InvalidOid, InvalidOid,
								 find_internal_function(function, 0, NULL), InvalidOid, NULL, true,
								 false, TRIGGER_FIRES_ALWAYS)
		.objectId;
}

void
add_capture_trigger(Oid schema, Oid source)
{
	Oid trigger =
		add_trigger(source, "note_change", list_make1(makeString(psprintf("%u", schema))));

	goes_with(TriggerRelationId, trigger, NamespaceRelationId, schema);
	CommandCounterIncrement();
}

/* Decoding skips a table with any relrewrite. Row security without a policy shows no row. */
static void
hide(Oid relid)
{
	HeapTuple row = copy_of_class_row(relid);
	Form_pg_class class = (Form_pg_class) GETSTRUCT(row);

	class->relrewrite = relid;
	class->relrowsecurity = class->relkind == RELKIND_RELATION;
	class->relforcerowsecurity = class->relrowsecurity;
	update_catalog_row(RelationRelationId, row);
	CommandCounterIncrement();
	if (OidIsValid(class->reltoastrelid))
		hide(class->reltoastrelid);
}

Oid
create_private_table(Oid schema, const char *name, const TableDefinition *definition)
{
	Oid relid = heap_create_with_catalog(
		name, schema, definition->tablespace, InvalidOid, InvalidOid, InvalidOid, definition->owner,
		HEAP_TABLE_AM_OID, definition->columns, NIL, RELKIND_RELATION, definition->persistence,
		false, false, ONCOMMIT_NOOP, definition->options, false, false, true, InvalidOid, NULL);

	yield_to_drops(relid);
	NewRelationCreateToastTable(relid, (Datum) 0);
	hide(relid);
	add_trigger(relid, "guard_private_table", NIL);
	CommandCounterIncrement();
	return relid;
}

/* makeIndexInfo() takes other arguments in every version. */
static IndexInfo *
make_btree_info(List *expressions)
{
	IndexInfo *info = makeNode(IndexInfo);

	info->ii_NumIndexAttrs = 1;
	info->ii_NumIndexKeyAttrs = 1;
	info->ii_Expressions = expressions;
	info->ii_ReadyForInserts = true;
	info->ii_Am = BTREE_AM_OID;
	info->ii_Context = CurrentMemoryContext;
	return info;
}

Oid
create_private_index(Oid relid, const char *name, AttrNumber column, Expr *expression, Oid type)
{
	Relation table = relation_open(relid, AccessExclusiveLock);
	IndexDefinition definition = {
		.info = make_btree_info(column == 0 ? list_make1(expression) : NIL),
		.column_names = list_make1("key"),
		.tablespace = table->rd_rel->reltablespace,
		.collations = {type_is_collatable(type) ? C_COLLATION_OID : InvalidOid},
		.classes = {GetDefaultOpClass(type, BTREE_AM_OID)},
	};
	Oid index;

	definition.info->ii_IndexAttrNumbers[0] = column;
	index = create_index(table, name, &definition);
	relation_close(table, NoLock);
	CommandCounterIncrement();
	return index;
}

/* With the columns of one of our types. Its first column is indexed, if it has a `key_type`. */
static void
create_own_table(Oid schema, const char *name, char *type, Oid key_type, Datum options)
{
	Oid row_type = typenameTypeId(
		NULL, makeTypeNameFromNameList(list_make2(makeString("_timeid"), makeString(type))));
	TableDefinition definition = {lookup_rowtype_tupdesc_copy(row_type, -1), BOOTSTRAP_SUPERUSERID,
								  InvalidOid, RELPERSISTENCE_PERMANENT, options};
	Oid relid = create_private_table(schema, name, &definition);

	if (OidIsValid(key_type))
		create_private_index(relid, psprintf("%s_key", name), 1, NULL, key_type);
}

/*
 * What the schema depends on. It is an index, since pg_dump would order the users' tables
 * differently for a schema that depended on one of them, but does not follow a link through this.
 */
static Oid
anchor_of(Oid schema)
{
	return private_relation(schema, COPIED_TABLES "_key");
}

Oid
create_private_schema(Oid table)
{
	/* As for a temporary schema, default privileges do not apply. */
	Oid schema = NamespaceCreate(plan_schema_name(table), BOOTSTRAP_SUPERUSERID, true);
	/* The catch-up empties a log, and must not wait for a vacuum. */
	Datum log_options = transformRelOptions(
		(Datum) 0, list_make1(makeDefElem("autovacuum_enabled", (Node *) makeString("off"), -1)),
		NULL, NULL, false, false);

	CommandCounterIncrement();
	create_own_table(schema, STATE_TABLE, "plan_state", InvalidOid, (Datum) 0);
	create_own_table(schema, COPIED_TABLES, "copy_state", OIDOID, (Datum) 0);
	create_own_table(schema, KEY_TIMES, "key_note", TEXTOID, (Datum) 0);
	create_private_index(private_relation(schema, KEY_TIMES), KEY_TIMES "_kind", 3, NULL, CHAROID);
	for (int i = 0; i < LOG_COUNT; i++)
		create_own_table(schema, log_name(i), "logged_change", InvalidOid, log_options);
	goes_with(NamespaceRelationId, schema, RelationRelationId, anchor_of(schema));
	attach_private_schema(schema, table);
	return schema;
}

void
insert_private_row(Oid schema, const char *name, Datum row)
{
	Relation table = relation_open(private_relation(schema, name), RowExclusiveLock);
	HeapTupleHeader header = DatumGetHeapTupleHeader(row);
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};

	CatalogTupleInsert(table, heap_copytuple(&tuple));
	relation_close(table, NoLock);
	CommandCounterIncrement();
}

/* The objects of one catalog that go with the schema. */
static List *
contents_of(Oid schema, Oid catalog)
{
	Relation dependencies = relation_open(DependRelationId, AccessShareLock);
	List *objects = NIL;
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple row;

	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(NamespaceRelationId));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(schema));
	scan = systable_beginscan(dependencies, DependReferenceIndexId, true, NULL, 2, keys);
	while (HeapTupleIsValid(row = systable_getnext(scan)))
	{
		Form_pg_depend dependency = (Form_pg_depend) GETSTRUCT(row);

		if (dependency->classid == catalog && dependency->deptype == DEPENDENCY_AUTO)
			objects = lappend_oid(objects, dependency->objid);
	}
	systable_endscan(scan);
	relation_close(dependencies, AccessShareLock);
	return objects;
}

static void
drop(Oid catalog, Oid object)
{
	performDeletion(&(ObjectAddress){catalog, object, 0}, DROP_RESTRICT,
					PERFORM_DELETION_INTERNAL | PERFORM_DELETION_QUIETLY);
	CommandCounterIncrement();
}

void
detach_private_schema(Oid schema)
{
	ListCell *cell;

	foreach (cell, contents_of(schema, TriggerRelationId))
		drop(TriggerRelationId, lfirst_oid(cell));
	deleteDependencyRecordsFor(RelationRelationId, anchor_of(schema), false);
	CommandCounterIncrement();
}

void
attach_private_schema(Oid schema, Oid table)
{
	Oid anchor = anchor_of(schema);
	HeapTuple row = SearchSysCacheCopy1(NAMESPACEOID, ObjectIdGetDatum(schema));

	namestrcpy(&((Form_pg_namespace) GETSTRUCT(row))->nspname, plan_schema_name(table));
	update_catalog_row(NamespaceRelationId, row);

	deleteDependencyRecordsFor(RelationRelationId, anchor, false);
	recordDependencyOn(
		&(ObjectAddress){RelationRelationId, anchor, 0},
		&(ObjectAddress){RelationRelationId, private_relation(schema, COPIED_TABLES), 0},
		DEPENDENCY_INTERNAL);
	goes_with(RelationRelationId, anchor, RelationRelationId, table);
	goes_with(RelationRelationId, anchor, ExtensionRelationId, get_extension_oid("timeid", false));
	CommandCounterIncrement();
}

void
lock_out_autovacuum(Oid schema)
{
	ListCell *cell;

	foreach (cell, contents_of(schema, RelationRelationId))
		relation_close(lock_with_toast(lfirst_oid(cell), ShareUpdateExclusiveLock), NoLock);
}

void
drop_private_schema(Oid schema)
{
	drop(RelationRelationId, private_relation(schema, COPIED_TABLES));
}
