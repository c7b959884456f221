/*
 * Whether a stored definition means the same once some columns have new values.
 *
 * The new values keep which ids are NULL and which are equal, and nothing else. So each expression
 * gets a Role, and whatever is not known to be safe for the roles of its arguments is refused.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "pg/migration/uses.h"
#include "pg/support/compat.h"

PG_FUNCTION_INFO_V1(timeid_unsafe_use);

/* In rising order of what an expression has, if it has several. */
typedef enum Role
{
	ROLE_EMPTY,    /* NULL, or an empty array: it fits anything */
	ROLE_CONSTANT, /* written in the definition, where it stays as it is */
	ROLE_INPUT,    /* a setting or an argument: the application passes new ids there */
	ROLE_OTHER,    /* read from columns that are not moved */
	ROLE_ID,       /* a moved value, its text, or an array of them */
	ROLE_SHOWN,    /* has moved values in it, as JSON or a URL does: fit only to be shown */
} Role;

typedef struct Moved
{
	int count;
	Datum *tables;
	Datum *columns;
	bool is_index_key;
	Uses uses;
} Moved;

typedef struct Scope
{
	Moved *moved;
	Oid table;         /* what a column outside any query belongs to */
	List *queries;     /* innermost first */
	Query *sublink;    /* whose columns stand in for parameters */
	Role case_operand; /* of the innermost CASE x WHEN */
	List *open_ctes;   /* the recursive ones that are being read */
} Scope;

static Role role_of(Node *node, const Scope *scope);
static Role role_of_output(Query *query, AttrNumber number, const Scope *outer);
static void check_query(Query *query, const Scope *outer);

static Role
refuse(const Scope *scope, const char *use)
{
	if (scope->moved->uses.unsafe_use == NULL)
		scope->moved->uses.unsafe_use = use;
	return ROLE_OTHER;
}

static bool
is_one_of(const char *name, const char *names)
{
	return name != NULL && strstr(names, psprintf(" %s ", name)) != NULL;
}

/* For values of which one is chosen, or that are collected in an array or a UNION. */
static Role
either(Role a, Role b, const Scope *scope)
{
	Role lesser = Min(a, b);

	if (Max(a, b) != ROLE_ID || lesser == ROLE_EMPTY || lesser == ROLE_INPUT || a == b)
		return Max(a, b);
	/* In an index it only has to be nobody's key. */
	if (lesser == ROLE_CONSTANT)
		return scope->moved->is_index_key
				   ? ROLE_ID
				   : refuse(scope, "mixes a moved column with a constant, which is not moved");
	return ROLE_SHOWN;
}

/* A list of integers. */
static List *
roles_of(List *nodes, const Scope *scope)
{
	List *roles = NIL;
	ListCell *cell;

	foreach (cell, nodes)
		roles = lappend_int(roles, role_of(lfirst(cell), scope));
	return roles;
}

static Role
greatest(List *roles)
{
	Role role = ROLE_EMPTY;
	ListCell *cell;

	foreach (cell, roles)
		role = Max(role, (Role) lfirst_int(cell));
	return role;
}

static Role
either_of(List *roles, const Scope *scope)
{
	Role role = ROLE_EMPTY;
	ListCell *cell;

	foreach (cell, roles)
		role = either(role, lfirst_int(cell), scope);
	return role;
}

static Role
equality(Role a, Role b, const Scope *scope)
{
	if (Max(a, b) == ROLE_SHOWN)
		return refuse(scope, "compares a value that is made from a moved column");
	if (Max(a, b) == ROLE_ID && Min(a, b) == ROLE_CONSTANT)
		return refuse(scope,
					  "compares a moved column with a constant, which would no longer match");
	if (Max(a, b) == ROLE_ID && Min(a, b) == ROLE_OTHER)
		return refuse(
			scope, "compares a moved column with values that are not moved; if they are "
				   "in a column that holds these ids, give it a foreign key or name it in links");
	return Min(Max(a, b), ROLE_OTHER);
}

static Role
role_of_column(Oid relid, AttrNumber number, const Scope *scope)
{
	Relation view;
	Role role = ROLE_OTHER;

	for (int i = 0; i < scope->moved->count; i++)
	{
		if (DatumGetObjectId(scope->moved->tables[i]) != relid)
			continue;
		if (number == InvalidAttrNumber)
			return ROLE_SHOWN;
		if (number == DatumGetInt16(scope->moved->columns[i]))
			return ROLE_ID;
	}
	if (get_rel_relkind(relid) != RELKIND_VIEW && get_rel_relkind(relid) != RELKIND_MATVIEW)
		return ROLE_OTHER;

	view = relation_open(relid, AccessShareLock);
	for (int i = 0; view->rd_rules != NULL && i < view->rd_rules->numLocks; i++)
	{
		/* What is unsafe in that view is reported for that view. */
		Moved moved = *scope->moved;

		moved.uses = (Uses){0};
		if (view->rd_rules->rules[i]->event == CMD_SELECT)
			role = role_of_output(copyObject(linitial(view->rd_rules->rules[i]->actions)), number,
								  &(Scope){.moved = &moved});
	}
	relation_close(view, AccessShareLock);
	return role;
}

static Scope
outer_scope(const Scope *scope, Index levels_up)
{
	Scope outer = *scope;

	outer.queries = list_copy_tail(scope->queries, (int) levels_up);
	return outer;
}

static Role
role_in_cte(const RangeTblEntry *entry, AttrNumber number, const Scope *scope)
{
	Scope owner = outer_scope(scope, entry->ctelevelsup);
	ListCell *cell;

	foreach (cell, linitial_node(Query, owner.queries)->cteList)
	{
		Query *query = (Query *) lfirst_node(CommonTableExpr, cell)->ctequery;

		if (strcmp(lfirst_node(CommonTableExpr, cell)->ctename, entry->ctename) != 0)
			continue;
		if (list_member_ptr(scope->open_ctes, query))
		{
			/* Within its recursive part, it is what the first part makes. */
			Node *first = ((SetOperationStmt *) query->setOperations)->larg;

			while (!IsA(first, RangeTblRef))
				first = ((SetOperationStmt *) first)->larg;
			owner.queries = lcons(query, owner.queries);
			query = rt_fetch(((RangeTblRef *) first)->rtindex, query->rtable)->subquery;
		}
		owner.open_ctes = lcons(query, list_copy(scope->open_ctes));
		return role_of_output(query, number, &owner);
	}
	return ROLE_SHOWN;
}

static Role
role_of_var(const Var *var, const Scope *inner)
{
	Scope scope = outer_scope(inner, var->varlevelsup);
	AttrNumber number = var->varattno;
	RangeTblEntry *entry;
	Role role;

	if (scope.queries == NIL ||
		(int) var->varno > list_length(linitial_node(Query, scope.queries)->rtable))
		return role_of_column(scope.table, number, &scope);
	entry = rt_fetch(var->varno, linitial_node(Query, scope.queries)->rtable);

	if (entry->rtekind == RTE_RELATION)
		return role_of_column(entry->relid, number, &scope);
	if (entry->rtekind == RTE_SUBQUERY)
		return role_of_output(entry->subquery, number, &scope);
	if (entry->rtekind == RTE_CTE)
		return role_in_cte(entry, number, &scope);
	if (entry->rtekind == RTE_JOIN && number > 0)
		return role_of(list_nth(entry->joinaliasvars, number - 1), &scope);
	if (grouped_expression(entry, number) != NULL)
		return role_of(grouped_expression(entry, number), &scope);
	if (entry->rtekind == RTE_FUNCTION && list_length(entry->functions) == 1 && number == 1)
		return role_of(linitial_node(RangeTblFunction, entry->functions)->funcexpr, &scope);

	role = role_of((Node *) list_make3(entry->joinaliasvars, entry->values_lists, entry->functions),
				   &scope);
	return role >= ROLE_ID ? ROLE_SHOWN : Max(role, ROLE_CONSTANT);
}

static Role
role_in_set_operation(Node *node, AttrNumber number, const Scope *scope)
{
	SetOperationStmt *operation = (SetOperationStmt *) node;
	Query *query = linitial(scope->queries);
	Role left;
	Role right;

	if (IsA(node, RangeTblRef))
		return role_of_output(rt_fetch(((RangeTblRef *) node)->rtindex, query->rtable)->subquery,
							  number, scope);
	left = role_in_set_operation(operation->larg, number, scope);
	right = role_in_set_operation(operation->rarg, number, scope);
	if (operation->op != SETOP_UNION || (!operation->all && left != right))
		equality(left, right, scope);
	return either(left, right, scope);
}

/* Number 0 is the whole row. */
static Role
role_of_output(Query *query, AttrNumber number, const Scope *outer)
{
	List *outputs = query->commandType == CMD_SELECT ? query->targetList : query->returningList;
	Scope scope = *outer;
	ListCell *cell;

	scope.queries = lcons(query, list_copy(outer->queries));
	if (number > 0 && query->setOperations != NULL)
		return role_in_set_operation(query->setOperations, number, &scope);
	if (number > 0 && get_tle_by_resno(outputs, number) != NULL)
		return role_of((Node *) get_tle_by_resno(outputs, number)->expr, &scope);

	foreach (cell, number == 0 ? outputs : NIL)
	{
		if (role_of_output(query, lfirst_node(TargetEntry, cell)->resno, outer) >= ROLE_ID)
			return ROLE_SHOWN;
	}
	return ROLE_OTHER;
}

static Role
role_of_call(Oid function, List *roles, const Scope *scope)
{
	char *name = function < FirstNormalObjectId ? get_func_name(function) : NULL;
	Role role = greatest(roles);

	if (role < ROLE_ID)
	{
		if (is_one_of(name, " current_setting "))
			return Max(role, ROLE_INPUT);
		if (func_volatile(function) == PROVOLATILE_IMMUTABLE || name != NULL)
			return Max(role, ROLE_CONSTANT);
		/* One like auth.uid(). With arguments, it is more likely to look something up. */
		return roles == NIL ? ROLE_INPUT : ROLE_OTHER;
	}
	if (is_one_of(name, " count num_nulls num_nonnulls cardinality array_length "))
		return ROLE_OTHER;
	if (is_one_of(name, " text varchar bpchar int2 int4 int8 lag lead "))
		return linitial_int(roles);
	if (is_one_of(name, " array_agg unnest array_remove array_append array_prepend array_cat "
						"first_value last_value "))
		return either_of(roles, scope);
	if (is_one_of(name, " arrayoverlap arraycontains arraycontained "))
		return equality(linitial_int(roles), lsecond_int(roles), scope);
	if (is_one_of(name, " concat concat_ws format textcat textanycat anytextcat string_agg to_json "
						"to_jsonb row_to_json array_to_json json_agg jsonb_agg json_build_object "
						"jsonb_build_object json_build_array jsonb_build_array json_object_agg "
						"jsonb_object_agg jsonb_concat json_strip_nulls jsonb_strip_nulls "))
		return ROLE_SHOWN;
	return refuse(scope, psprintf("passes a moved column to %s()", get_func_name(function)));
}

static Role
role_of_operator(Oid opno, List *roles, const Scope *scope)
{
	char *name = get_opname(opno);

	if (greatest(roles) >= ROLE_ID && opno < FirstNormalObjectId && list_length(roles) == 2)
	{
		if (is_one_of(name, " = <> "))
			return equality(linitial_int(roles), lsecond_int(roles), scope);
		if (!is_one_of(name, " || && @> <@ "))
			return refuse(scope, psprintf("uses the operator %s on a moved column", name));
	}
	return role_of_call(get_opcode(opno), roles, scope);
}

static Role
role_of_case(CaseExpr *choice, const Scope *scope)
{
	Scope inner = *scope;
	Role role = role_of((Node *) choice->defresult, scope);
	ListCell *cell;

	inner.case_operand = role_of((Node *) choice->arg, scope);
	foreach (cell, choice->args)
	{
		role_of((Node *) lfirst_node(CaseWhen, cell)->expr, &inner);
		role = either(role, role_of((Node *) lfirst_node(CaseWhen, cell)->result, scope), scope);
	}
	return role;
}

static Role
role_of_sublink(SubLink *link, const Scope *scope)
{
	Scope inner = *scope;

	inner.sublink = (Query *) link->subselect;
	check_query(inner.sublink, scope);
	role_of(link->testexpr, &inner);
	if (link->subLinkType == EXPR_SUBLINK || link->subLinkType == ARRAY_SUBLINK)
		return role_of_output(inner.sublink, 1, scope);
	return ROLE_OTHER;
}

/* New ids have another order. Among rows that are equal in a column, it decides nothing. */
static void
check_order(List *sorts, List *but_for, List *outputs, const Scope *scope)
{
	ListCell *cell;

	foreach (cell, sorts)
	{
		SortGroupClause *sort = lfirst(cell);

		if (get_sortgroupref_clause_noerr(sort->tleSortGroupRef, but_for) == NULL &&
			role_of(get_sortgroupclause_expr(sort, outputs), scope) >= ROLE_ID)
			refuse(scope, "depends on the order of a moved column, which will change");
	}
}

static Role
role_of_aggregate(Aggref *call, const Scope *scope)
{
	List *arguments = list_copy(call->aggdirectargs);
	Role role;
	ListCell *cell;

	foreach (cell, call->args)
	{
		if (!lfirst_node(TargetEntry, cell)->resjunk)
			arguments = lappend(arguments, lfirst_node(TargetEntry, cell)->expr);
	}
	check_order(call->aggorder, call->aggdistinct, call->args, scope);
	role_of((Node *) call->aggfilter, scope);
	role = role_of_call(call->aggfnoid, roles_of(arguments, scope), scope);
	return Max(role, ROLE_OTHER);
}

typedef struct Children
{
	const Scope *scope;
	Role greatest;
} Children;

static bool
note_child(Node *node, void *context)
{
	Children *children = context;
	Role role = role_of(node, children->scope);

	children->greatest = Max(children->greatest, role);
	return false;
}

static Role
greatest_role_within(Node *node, const Scope *scope)
{
	Children children = {scope, ROLE_EMPTY};

	if (IsA(node, List))
		return greatest(roles_of((List *) node, scope));
	expression_tree_walker(node, note_child, &children);
	return children.greatest;
}

static Role
role_of_constant(const Const *constant)
{
	/* One of no type is an empty array that was retyped. */
	if (constant->constisnull || (constant->consttype == UNKNOWNOID &&
								  strcmp(DatumGetCString(constant->constvalue), "{}") == 0))
		return ROLE_EMPTY;
	if (type_is_array(constant->consttype) &&
		ARR_NDIM(DatumGetArrayTypeP(constant->constvalue)) == 0)
		return ROLE_EMPTY;
	return ROLE_CONSTANT;
}

static Role
find_role(Node *node, const Scope *scope)
{
	Role role;

	switch (node == NULL ? T_Invalid : nodeTag(node))
	{
		case T_Invalid:
			return ROLE_EMPTY;
		case T_Const:
			return role_of_constant((Const *) node);
		case T_Var:
			return role_of_var((Var *) node, scope);
		case T_Param:
			return ((Param *) node)->paramkind == PARAM_SUBLINK && scope->sublink != NULL
					   ? role_of_output(scope->sublink, (AttrNumber) ((Param *) node)->paramid,
										scope)
					   : ROLE_INPUT;
		case T_CaseTestExpr:
			return scope->case_operand;
		case T_Query:
			check_query((Query *) node, scope);
			return ROLE_OTHER;
		case T_SubLink:
			return role_of_sublink((SubLink *) node, scope);
		case T_CaseExpr:
			return role_of_case((CaseExpr *) node, scope);
		case T_CoalesceExpr:
			return either_of(roles_of(((CoalesceExpr *) node)->args, scope), scope);
		case T_ArrayExpr:
			return either_of(roles_of(((ArrayExpr *) node)->elements, scope), scope);
		case T_ArrayCoerceExpr:
			return role_of((Node *) ((ArrayCoerceExpr *) node)->arg, scope);
		case T_FuncExpr:
			return role_of_call(((FuncExpr *) node)->funcid,
								roles_of(((FuncExpr *) node)->args, scope), scope);
		case T_Aggref:
			return role_of_aggregate((Aggref *) node, scope);
		case T_WindowFunc:
			role_of((Node *) ((WindowFunc *) node)->aggfilter, scope);
			role = role_of_call(((WindowFunc *) node)->winfnoid,
								roles_of(((WindowFunc *) node)->args, scope), scope);
			return Max(role, ROLE_OTHER);
		case T_OpExpr:
		case T_DistinctExpr:
			return role_of_operator(((OpExpr *) node)->opno,
									roles_of(((OpExpr *) node)->args, scope), scope);
		case T_NullIfExpr:
			role_of_operator(((OpExpr *) node)->opno, roles_of(((OpExpr *) node)->args, scope),
							 scope);
			return role_of(linitial(((OpExpr *) node)->args), scope);
		case T_ScalarArrayOpExpr:
			return role_of_operator(((ScalarArrayOpExpr *) node)->opno,
									roles_of(((ScalarArrayOpExpr *) node)->args, scope), scope);
		case T_List:
		case T_TargetEntry:
		case T_RangeTblFunction:
		case T_RelabelType:
		case T_CollateExpr:
		case T_CoerceViaIO:
			return greatest_role_within(node, scope);
		case T_NullTest:
		case T_GroupingFunc:
			return Min(greatest_role_within(node, scope), ROLE_OTHER);
		default:
			break;
	}

	role = greatest_role_within(node, scope);
	if (role < ROLE_ID)
		return IsA(node, SQLValueFunction) ? ROLE_OTHER : role;
	if (IsA(node, RowExpr))
		return ROLE_SHOWN;
	/* least(a, b) and greatest(a, b) index a pair, whichever comes first. */
	if (IsA(node, MinMaxExpr) && scope->moved->is_index_key)
		return role;
	return refuse(scope, "uses a moved column in an expression that may depend on its value");
}

static Role
role_of(Node *node, const Scope *scope)
{
	Role role;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	role = find_role(node, scope);
	if (role == ROLE_ID)
		scope->moved->uses.ids = list_append_unique_ptr(scope->moved->uses.ids, node);
	return role;
}

static void
note_if_empty(TargetEntry *output, Role role, const Scope *scope)
{
	if (role == ROLE_EMPTY)
		scope->moved->uses.empty_outputs = lappend(scope->moved->uses.empty_outputs, output);
}

static void
check_set_operation(Query *query, AttrNumber number, const Scope *scope)
{
	ListCell *cell;

	if (role_in_set_operation(query->setOperations, number, scope) != ROLE_ID)
		return;
	foreach (cell, query->rtable)
	{
		Query *branch = lfirst_node(RangeTblEntry, cell)->subquery;

		if (branch != NULL)
			note_if_empty(get_tle_by_resno(branch->targetList, number),
						  role_of_output(branch, number, scope), scope);
	}
}

static void
check_assignments(Query *query, List *assignments, const Scope *scope)
{
	Oid table = rt_fetch(query->resultRelation, query->rtable)->relid;
	ListCell *cell;

	foreach (cell, assignments)
	{
		TargetEntry *assignment = lfirst(cell);
		Role role = role_of((Node *) assignment->expr, scope);

		/* An id must go where the earlier ones are moved, and nothing else may go there. */
		if (role_of_column(table, assignment->resno, scope) != ROLE_ID && role != ROLE_ID)
			continue;
		equality(role_of_column(table, assignment->resno, scope), role, scope);
		note_if_empty(assignment, role, scope);
	}
}

static bool
check_part(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, List) || IsA(node, FromExpr) || IsA(node, JoinExpr) ||
		IsA(node, CommonTableExpr) || IsA(node, OnConflictExpr) || IsA(node, SetOperationStmt))
		return expression_tree_walker(node, check_part, context);
	role_of(node, context);
	return false;
}

static void
check_query(Query *query, const Scope *outer)
{
	Scope scope = *outer;
	ListCell *cell;

	scope.queries = lcons(query, list_copy(outer->queries));
	query_tree_walker(query, check_part, &scope, QTW_IGNORE_JOINALIASES);
	for (int i = 1; query->setOperations != NULL && i <= list_length(query->targetList); i++)
		check_set_operation(query, (AttrNumber) i, &scope);

	if (query->limitCount != NULL || query->limitOffset != NULL)
		check_order(query->sortClause, NIL, query->targetList, &scope);
	if (query->hasDistinctOn)
		check_order(query->sortClause, query->distinctClause, query->targetList, &scope);
	foreach (cell, query->windowClause)
		check_order(lfirst_node(WindowClause, cell)->orderClause,
					lfirst_node(WindowClause, cell)->partitionClause, query->targetList, &scope);

	if (query->commandType == CMD_INSERT || query->commandType == CMD_UPDATE)
		check_assignments(query, query->targetList, &scope);
	if (query->onConflict != NULL)
		check_assignments(query, query->onConflict->onConflictSet, &scope);
}

Uses
find_uses(FunctionCallInfo fcinfo)
{
	Moved moved = {.is_index_key = PG_GETARG_BOOL(4)};
	int column_count;

	deconstruct_array(PG_GETARG_ARRAYTYPE_P(2), OIDOID, sizeof(Oid), true, TYPALIGN_INT,
					  &moved.tables, NULL, &moved.count);
	deconstruct_array(PG_GETARG_ARRAYTYPE_P(3), INT2OID, sizeof(int16), true, TYPALIGN_SHORT,
					  &moved.columns, NULL, &column_count);
	if (column_count != moved.count)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("each table needs one column")));
	moved.uses.tree = stringToNode(text_to_cstring(PG_GETARG_TEXT_PP(0)));
	role_of(moved.uses.tree, &(Scope){.moved = &moved, .table = PG_GETARG_OID(1)});
	return moved.uses;
}

/* Returns a reason, or NULL. */
Datum
timeid_unsafe_use(PG_FUNCTION_ARGS)
{
	const char *unsafe_use = find_uses(fcinfo).unsafe_use;

	if (unsafe_use == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(unsafe_use));
}
