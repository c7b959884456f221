#include "postgres.h"

#include "catalog/pg_type.h"
#include "partitioning/partbounds.h"

#include "pg/planner/partitions.h"

bool
is_live(RelOptInfo *partition)
{
	return partition != NULL && !IS_DUMMY_REL(partition);
}

bool
has_only_ranges(const RelOptInfo *rel)
{
	return IS_PARTITIONED_REL((RelOptInfo *) rel) &&
		   rel->part_scheme->strategy == PARTITION_STRATEGY_RANGE &&
		   !(partition_bound_has_default(rel->boundinfo) &&
			 is_live(rel->part_rels[rel->boundinfo->default_index]));
}

bool
has_ranges_of(const RelOptInfo *table, AttrNumber column, Oid type)
{
	Var *first = linitial(table->partexprs[0]);

	return table->part_scheme->strategy == PARTITION_STRATEGY_RANGE &&
		   table->part_scheme->partopfamily[0] == btree_family(type) && IsA(first, Var) &&
		   first->varattno == column;
}

bool
may_merge_negative_keys(const TimeKey *key)
{
	RelOptInfo *table = key->rel;
	AttrNumber column = key->attnum;

	if (key->type != INT8OID || bms_membership(key->root->all_baserels) != BMS_MULTIPLE ||
		(table->reloptkind == RELOPT_BASEREL && table->part_scheme == NULL))
		return false;
	while (table->reloptkind != RELOPT_BASEREL)
	{
		const AppendRelInfo *link = key->root->append_rel_array[table->relid];

		table = parent_of(key->root, table);
		if (table->part_scheme == NULL)
			return true;
		column = link->parent_colnos[column - 1];
	}
	return !has_only_ranges(table) || !has_ranges_of(table, column, INT8OID) ||
		   table->boundinfo->kind[0][0] != PARTITION_RANGE_DATUM_VALUE ||
		   DatumGetInt64(table->boundinfo->datums[0][0]) < 0;
}
