#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "pg/rewrite/form.h"
#include "pg/support/compat_storage.h"

static bool
has_same_columns(TupleDesc own, TupleDesc copied)
{
	if (own->natts != copied->natts)
		return false;
	for (int i = 0; i < own->natts; i++)
	{
		Form_pg_attribute a = TupleDescAttr(own, i);
		Form_pg_attribute b = TupleDescAttr(copied, i);

		/* A dropped column has no type, but a row may still hold a value of its length. */
		if (a->atttypid != b->atttypid || a->attlen != b->attlen || a->attalign != b->attalign)
			return false;
		if (b->atthasmissing || (is_never_null(own, i) && !is_never_null(copied, i)))
			return false;
		if (!a->attisdropped && a->atttypmod != b->atttypmod)
			return false;
	}
	return true;
}

bool
has_same_row_form(Relation table, Relation copy)
{
	return table->rd_rel->relpersistence == copy->rd_rel->relpersistence &&
		   has_same_columns(RelationGetDescr(table), RelationGetDescr(copy));
}

static bool
has_same_options(Relation index, Relation copy, int column)
{
	Datum own = get_attoptions(RelationGetRelid(index), (int16) (column + 1));
	Datum copied = get_attoptions(RelationGetRelid(copy), (int16) (column + 1));

	if (own == (Datum) 0 || copied == (Datum) 0)
		return own == copied;
	return datum_image_eq(own, copied, false, -1);
}

static bool
has_same_key_column(Relation index, Relation copy, int column)
{
	return index->rd_opfamily[column] == copy->rd_opfamily[column] &&
		   index->rd_opcintype[column] == copy->rd_opcintype[column] &&
		   index->rd_indcollation[column] == copy->rd_indcollation[column] &&
		   index->rd_indoption[column] == copy->rd_indoption[column] &&
		   has_same_options(index, copy, column);
}

static bool
set_whole_row_type_in(Node *node, void *type)
{
	if (node != NULL && IsA(node, Var) && ((Var *) node)->varattno == InvalidAttrNumber)
		((Var *) node)->vartype = *(Oid *) type;
	return expression_tree_walker(node, set_whole_row_type_in, type);
}

void
set_whole_row_type(Node *tree, Oid type)
{
	set_whole_row_type_in(tree, &type);
}

static List *
expressions_of(Relation index)
{
	List *expressions =
		list_make2(RelationGetIndexExpressions(index), RelationGetIndexPredicate(index));

	set_whole_row_type((Node *) expressions, InvalidOid);
	return expressions;
}

static bool
enforces_uniqueness(Relation index)
{
	return index->rd_index->indisunique && !index->rd_index->indisexclusion;
}

bool
has_same_index_form(Relation index, Relation copy)
{
	Form_pg_index own = index->rd_index;
	Form_pg_index copied = copy->rd_index;

	if (index->rd_rel->relam != copy->rd_rel->relam ||
		index->rd_rel->reltablespace != copy->rd_rel->reltablespace || !copied->indisvalid ||
		enforces_uniqueness(index) != enforces_uniqueness(copy) ||
		own->indnkeyatts != copied->indnkeyatts ||
		nulls_are_distinct(index) != nulls_are_distinct(copy) ||
		!has_same_columns(RelationGetDescr(index), RelationGetDescr(copy)) ||
		memcmp(own->indkey.values, copied->indkey.values, own->indnatts * sizeof(int16)) != 0)
		return false;
	for (int i = 0; i < own->indnkeyatts; i++)
	{
		if (!has_same_key_column(index, copy, i))
			return false;
	}
	return equal(expressions_of(index), expressions_of(copy));
}
