#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "optimizer/restrictinfo.h"
#include "utils/typcache.h"

#include "pg/support/compat_planner.h"

static TableHook table_hook = NULL;

#if PG_VERSION_NUM >= 190000

static build_simple_rel_hook_type next_hook = NULL;

static void
call_table_hook(PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *entry)
{
	if (next_hook != NULL)
		next_hook(root, rel, entry);
	if (entry->rtekind == RTE_RELATION)
		table_hook(root, rel);
}

void
install_table_hook(TableHook hook)
{
	table_hook = hook;
	next_hook = build_simple_rel_hook;
	build_simple_rel_hook = call_table_hook;
}

#else

static get_relation_info_hook_type next_hook = NULL;

static void
call_table_hook(PlannerInfo *root, Oid table, bool is_parent, RelOptInfo *rel)
{
	if (next_hook != NULL)
		next_hook(root, table, is_parent, rel);
	table_hook(root, rel);
}

void
install_table_hook(TableHook hook)
{
	table_hook = hook;
	next_hook = get_relation_info_hook;
	get_relation_info_hook = call_table_hook;
}

#endif

RestrictInfo *
make_implied_restrictinfo(PlannerInfo *root, Expr *comparison, const RestrictInfo *origin)
{
	RestrictInfo *info;

#if PG_VERSION_NUM >= 160000
	info =
		make_restrictinfo(root, comparison, origin->is_pushed_down, origin->has_clone,
						  origin->is_clone, false, origin->security_level, origin->required_relids,
						  origin->incompatible_relids, origin->outer_relids);
#elif PG_VERSION_NUM >= 140000
	info = make_restrictinfo(root, comparison, origin->is_pushed_down, origin->outerjoin_delayed,
							 false, origin->security_level, origin->required_relids,
							 origin->outer_relids, origin->nullable_relids);
#else
	info =
		make_restrictinfo_new(root, comparison, origin->is_pushed_down, origin->outerjoin_delayed,
							  false, origin->security_level, origin->required_relids,
							  origin->outer_relids, origin->nullable_relids);
#endif

	/* Memoize gives up on a scan if one of its join clauses names no way to hash the operands. */
#if PG_VERSION_NUM >= 150000
	info->left_hasheqoperator = info->right_hasheqoperator =
		lookup_type_cache(exprType(get_leftop(comparison)), TYPECACHE_EQ_OPR)->eq_opr;
#elif PG_VERSION_NUM >= 140000
	info->hasheqoperator =
		lookup_type_cache(exprType(get_leftop(comparison)), TYPECACHE_EQ_OPR)->eq_opr;
#endif
	return info;
}

Path *
make_append_path(PlannerInfo *root, RelOptInfo *rel, List *scans, List *pathkeys)
{
#if PG_VERSION_NUM >= 190000
	return (Path *) create_append_path(root, rel, (AppendPathInput){.subpaths = scans}, pathkeys,
									   NULL, 0, false, -1);
#elif PG_VERSION_NUM >= 140000
	return (Path *) create_append_path(root, rel, scans, NIL, pathkeys, NULL, 0, false, -1);
#else
	return (Path *) create_append_path(root, rel, scans, NIL, pathkeys, NULL, 0, false,
									   list_make1(rel->partitioned_child_rels), -1);
#endif
}

List *
equivalence_members(EquivalenceClass *class, const RelOptInfo *rel)
{
#if PG_VERSION_NUM >= 180000
	EquivalenceMemberIterator iterator;
	EquivalenceMember *member;
	List *members = NIL;

	setup_eclass_member_iterator(&iterator, class, rel->relids);
	while ((member = eclass_member_iterator_next(&iterator)) != NULL)
		members = lappend(members, member);
	return members;
#else
	return class->ec_members;
#endif
}
