#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "pg/rewrite/form.h"
#include "pg/rewrite/mapping.h"
#include "pg/support/members.h"
#include "pg/support/relations.h"

ExprContext *mapping_context = NULL;

bool
find_capture(Relation source, Capture *capture)
{
	Oid function = find_internal_function("capture_change", 0, NULL);

	for (int i = 0; source->trigdesc != NULL && i < source->trigdesc->numtriggers; i++)
	{
		const Trigger *trigger = &source->trigdesc->triggers[i];
		char **arguments = trigger->tgargs;

		if (trigger->tgfoid != function || trigger->tgnargs != 5)
			continue;
		*capture = (Capture){{atooid(arguments[0]), atooid(arguments[1])},
							 atooid(arguments[2]),
							 pstrdup(arguments[3]),
							 strcmp(arguments[4], "follow") == 0};
		return true;
	}
	return false;
}

void
report_outdated(Relation source)
{
	ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("the copy of \"%s\" is out of date", RelationGetRelationName(source)),
					errhint("Ask for the plan again, and run that.")));
}

static void
act_as(const Mapping *mapping, Oid role)
{
	SetUserIdAndSecContext(role, mapping->security_context | SECURITY_RESTRICTED_OPERATION);
}

static void
prepare_projection(Mapping *mapping, Oid view_id)
{
	Relation view = try_relation_open(view_id, AccessShareLock);
	MemoryContext caller;
	List *select_list;

	/* It runs as its owner, so it must be one that its owner made for this table. */
	if (view == NULL || view->rd_rel->relkind != RELKIND_VIEW ||
		view->rd_rel->relrewrite != RelationGetRelid(mapping->source) ||
		!has_privs_of_role(view->rd_rel->relowner, mapping->source->rd_rel->relowner))
		report_outdated(mapping->source);
	mapping->view_owner = view->rd_rel->relowner;
	caller = MemoryContextSwitchTo(mapping->estate->es_query_cxt);
	select_list = copyObject(get_view_query(view)->targetList);
	relation_close(view, NoLock);
	if (select_list == NIL ||
		exprType((Node *) llast_node(TargetEntry, select_list)->expr) != OIDOID)
		report_outdated(mapping->source);

	act_as(mapping, mapping->view_owner);
	mapping->projection = ExecBuildProjectionInfo(
		(List *) expression_planner((Expr *) select_list), CreateExprContext(mapping->estate),
		ExecInitExtraTupleSlot(mapping->estate, ExecTypeFromTL(select_list), &TTSOpsVirtual), NULL,
		mapping->change->tts_tupleDescriptor);
	mapping->projection->pi_exprContext->ecxt_scantuple = mapping->change;
	MemoryContextSwitchTo(caller);
}

Mapping *
begin_mapping(Relation source, const Capture *capture, Relation log)
{
	Mapping *mapping = palloc0(sizeof(Mapping));

	GetUserIdAndSecContext(&mapping->user, &mapping->security_context);
	mapping->settings = NewGUCNestLevel();
	set_config_option("search_path", capture->search_path, PGC_USERSET, PGC_S_SESSION,
					  GUC_ACTION_SAVE, true, 0, false);

	mapping->source = source;
	mapping->estate = CreateExecutorState();
	mapping->change =
		ExecInitExtraTupleSlot(mapping->estate, RelationGetDescr(log), &TTSOpsVirtual);
	prepare_projection(mapping, capture->view);
	act_as(mapping, source->rd_rel->relowner);
	return mapping;
}

static bool
view_fits(TupleDesc view, TupleDesc copy)
{
	int place = 0;

	for (int i = 0; i < copy->natts; i++)
	{
		Oid wanted = TupleDescAttr(copy, i)->atttypid;
		Oid given;

		if (TupleDescAttr(copy, i)->attisdropped)
			continue;
		given = place < view->natts ? TupleDescAttr(view, place++)->atttypid : InvalidOid;
		if (given != wanted && given != getBaseType(wanted))
			return false;
	}
	return place == view->natts - 1;
}

static Copy *
open_copy(Mapping *mapping, Oid relid)
{
	TupleTableSlot *mapped = mapping->projection->pi_state.resultslot;
	MemoryContext caller;
	ListCell *cell;
	Copy *copy;

	foreach (cell, mapping->copies)
	{
		if (RelationGetRelid(((Copy *) lfirst(cell))->table) == relid)
			return lfirst(cell);
	}

	caller = MemoryContextSwitchTo(mapping->estate->es_query_cxt);
	copy = palloc0(sizeof(Copy));
	copy->table = open_own_table(relid, RowExclusiveLock);
	if (copy->table->rd_rel->relrewrite != RelationGetRelid(mapping->source) ||
		copy->table->rd_rel->relowner != mapping->source->rd_rel->relowner ||
		!view_fits(mapped->tts_tupleDescriptor, RelationGetDescr(copy->table)) ||
		(mapping->copies != NIL &&
		 !has_same_row_form(copy->table, ((Copy *) linitial(mapping->copies))->table)))
		report_outdated(mapping->source);
	/* In front, since the next row is likely to go there too. */
	mapping->copies = lcons(copy, mapping->copies);
	MemoryContextSwitchTo(caller);
	return copy;
}

Copy *
map_change(Mapping *mapping)
{
	TupleTableSlot *volatile mapped = NULL;

	CHECK_FOR_INTERRUPTS();
	ResetExprContext(mapping->projection->pi_exprContext);
	act_as(mapping, mapping->view_owner);
	mapping_context = mapping->projection->pi_exprContext;
	PG_TRY();
	{
		mapped = ExecProject(mapping->projection);
	}
	PG_FINALLY();
	{
		mapping_context = NULL;
	}
	PG_END_TRY();
	act_as(mapping, mapping->source->rd_rel->relowner);

	if (mapped->tts_isnull[mapped->tts_nvalid - 1])
		report_outdated(mapping->source);
	return open_copy(mapping, DatumGetObjectId(mapped->tts_values[mapped->tts_nvalid - 1]));
}

void
store_mapped_row(const Mapping *mapping, const Copy *copy, TupleTableSlot *row)
{
	const TupleTableSlot *mapped = mapping->projection->pi_state.resultslot;
	TupleDesc columns = RelationGetDescr(copy->table);
	int place = 0;

	ExecClearTuple(row);
	for (int i = 0; i < columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);

		row->tts_values[i] = column->attisdropped ? (Datum) 0 : mapped->tts_values[place];
		row->tts_isnull[i] = column->attisdropped || mapped->tts_isnull[place++];
		if (row->tts_isnull[i] && column->attnotnull)
			ereport(ERROR,
					(errcode(ERRCODE_NOT_NULL_VIOLATION),
					 errmsg("column \"%s\" of \"%s\" would be NULL", NameStr(column->attname),
							RelationGetRelationName(mapping->source))));
	}
	ExecStoreVirtualTuple(row);
}

void
end_mapping(Mapping *mapping)
{
	ListCell *cell;

	foreach (cell, mapping->copies)
	{
		Copy *copy = lfirst(cell);

		if (copy->finder != NULL)
			end_key_scan(copy->finder);
		if (copy->writer != NULL)
			end_writing(copy->writer);
		relation_close(copy->table, NoLock);
	}
	ExecResetTupleTable(mapping->estate->es_tupleTable, false);
	FreeExecutorState(mapping->estate);
	AtEOXact_GUC(false, mapping->settings);
	SetUserIdAndSecContext(mapping->user, mapping->security_context);
}
