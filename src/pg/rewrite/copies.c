#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xact.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "pg/rewrite/copies.h"
#include "pg/rewrite/form.h"
#include "pg/rewrite/plan.h"
#include "pg/rewrite/private_schema.h"
#include "pg/support/members.h"
#include "pg/support/relations.h"

struct Layout
{
	TableDefinition table;
	List *column_rows; /* of pg_attribute, for what ANALYZE reads there */
	List *indexes;
	IndexDefinition *key; /* one of those, or NULL */
};

static Datum
options_of(Oid relid)
{
	bool is_null;
	Datum options =
		SysCacheGetAttr(RELOID, copy_of_class_row(relid), Anum_pg_class_reloptions, &is_null);

	return is_null ? (Datum) 0 : options;
}

/* As stored: the relcache's have their functions inlined. */
static Node *
stored_tree(Relation index, AttrNumber column)
{
	bool is_null;
	Datum tree = SysCacheGetAttr(INDEXRELID, index->rd_indextuple, column, &is_null);

	return is_null ? NULL : stringToNode(TextDatumGetCString(tree));
}

static IndexDefinition *
definition_of(Relation index)
{
	IndexDefinition *definition = palloc0(sizeof(IndexDefinition));
	IndexInfo *info = BuildIndexInfo(index);
	Expr *predicate = (Expr *) stored_tree(index, Anum_pg_index_indpred);
	bool is_null;
	const oidvector *classes = (oidvector *) DatumGetPointer(
		SysCacheGetAttr(INDEXRELID, index->rd_indextuple, Anum_pg_index_indclass, &is_null));

	info->ii_Expressions = (List *) stored_tree(index, Anum_pg_index_indexprs);
	info->ii_Predicate = predicate == NULL ? NIL : list_make1(predicate);
	/* An exclusion is enforced outside its index, and the table has done that already. */
	info->ii_Unique = info->ii_Unique && !index->rd_index->indisexclusion;
	info->ii_ExclusionOps = NULL;

	definition->info = info;
	definition->tablespace = index->rd_rel->reltablespace;
	definition->options = options_of(RelationGetRelid(index));
	for (int i = 0; i < info->ii_NumIndexAttrs; i++)
		definition->column_names = lappend(definition->column_names, psprintf("c%d", i + 1));
	for (int i = 0; i < info->ii_NumIndexKeyAttrs; i++)
	{
		definition->collations[i] = index->rd_indcollation[i];
		definition->classes[i] = classes->values[i];
		definition->class_options[i] = get_attoptions(RelationGetRelid(index), (int16) (i + 1));
		definition->orders[i] = index->rd_indoption[i];
	}
	return definition;
}

static bool
is_key(const IndexInfo *info, TupleDesc columns)
{
	if (!info->ii_Unique || info->ii_Am != BTREE_AM_OID || info->ii_Expressions != NIL ||
		info->ii_Predicate != NIL)
		return false;
	for (int i = 0; i < info->ii_NumIndexKeyAttrs; i++)
	{
		if (!is_never_null(columns, info->ii_IndexAttrNumbers[i] - 1))
			return false;
	}
	return true;
}

static TupleDesc
plain_columns(TupleDesc own)
{
	TupleDesc columns = CreateTupleDescCopy(own);

	for (int i = 0; i < columns->natts; i++)
	{
		TupleDescAttr(columns, i)->attnotnull = is_never_null(own, i);
		TupleDescAttr(columns, i)->attinhcount = 0;
		TupleDescAttr(columns, i)->attislocal = true;
	}
	finish_tuple_desc(columns);
	return columns;
}

Layout *
layout_of(Oid relid)
{
	Relation table = open_own_table(relid, AccessShareLock);
	Layout *layout = palloc0(sizeof(Layout));
	ListCell *cell;

	layout->table = (TableDefinition){plain_columns(RelationGetDescr(table)),
									  table->rd_rel->relowner, table->rd_rel->reltablespace,
									  table->rd_rel->relpersistence, options_of(relid)};
	for (AttrNumber column = 1; column <= (AttrNumber) layout->table.columns->natts; column++)
		layout->column_rows = lappend(layout->column_rows, copy_of_column_row(relid, column));
	foreach (cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);
		IndexDefinition *definition = definition_of(index);

		layout->indexes = lappend(layout->indexes, definition);
		if (is_key(definition->info, RelationGetDescr(table)) &&
			(layout->key == NULL || index->rd_index->indisprimary))
			layout->key = definition;
		index_close(index, NoLock);
	}
	relation_close(table, NoLock);
	return layout;
}

static void
copy_statistics_settings(Oid copy, HeapTuple own_row)
{
	static const AttrNumber settings[] = {Anum_pg_attribute_attstattarget,
										  Anum_pg_attribute_attoptions};
	HeapTuple row = copy_of_column_row(copy, ((Form_pg_attribute) GETSTRUCT(own_row))->attnum);

	for (size_t i = 0; i < lengthof(settings); i++)
	{
		bool is_null;
		Datum value = SysCacheGetAttr(ATTNUM, own_row, settings[i], &is_null);

		row = with_value(row, AttributeRelationId, settings[i], value, is_null);
	}
	update_catalog_row(AttributeRelationId, row);
}

static void
index_whole_rows(Oid copy, const char *name)
{
	Oid function = find_internal_function("hash_row", 1, (Oid[]){RECORDOID});
	Var *row = makeVar(1, InvalidAttrNumber, get_rel_type_id(copy), -1, InvalidOid, 0);
	FuncExpr *hash = makeFuncExpr(function, INT8OID, list_make1(row), InvalidOid, InvalidOid,
								  COERCE_EXPLICIT_CALL);
	Oid index = create_private_index(copy, name, InvalidAttrNumber, (Expr *) hash, INT8OID);

	/* Row security does not hide the statistics of an index. */
	update_catalog_row(AttributeRelationId,
					   with_value(copy_of_column_row(index, 1), AttributeRelationId,
								  Anum_pg_attribute_attstattarget, (Datum) 0, false));
	CommandCounterIncrement();
}

Oid
create_copy(Oid schema, const char *name, const Layout *layout)
{
	Oid relid = create_private_table(schema, name, &layout->table);
	char *key_name = psprintf("%s_key", name);
	Relation copy;
	ListCell *cell;

	foreach (cell, layout->column_rows)
		copy_statistics_settings(relid, lfirst(cell));
	CommandCounterIncrement();

	copy = relation_open(relid, AccessExclusiveLock);
	foreach (cell, layout->indexes)
	{
		IndexDefinition *index = lfirst(cell);
		int number = foreach_current_index(cell) + 1;

		set_whole_row_type((Node *) index->info->ii_Expressions, copy->rd_rel->reltype);
		set_whole_row_type((Node *) index->info->ii_Predicate, copy->rd_rel->reltype);
		yield_to_drops(create_index(
			copy, index == layout->key ? key_name : psprintf("%s_%d", name, number), index));
	}
	relation_close(copy, NoLock);
	if (layout->key == NULL)
		index_whole_rows(relid, key_name);
	return relid;
}

Oid
key_index_of(Relation table)
{
	return private_relation(RelationGetNamespace(table),
							psprintf("%s_key", RelationGetRelationName(table)));
}
