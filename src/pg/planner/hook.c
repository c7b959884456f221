/*
 * Lets the planner use a key for extract_timestamp(key).
 *
 * The query is never rewritten. PostgreSQL makes its own paths, we add some that go through the
 * key, and it chooses by cost. Ours keep the user's conditions as filters, so a key range only has
 * to include the right rows.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "nodes/supportnodes.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planmain.h"
#include "optimizer/planner.h"

#include "pg/planner/appends.h"
#include "pg/planner/hook.h"
#include "pg/planner/paths.h"
#include "pg/planner/pruning.h"
#include "pg/snowflake/settings.h"
#include "pg/support/compat_planner.h"

PG_FUNCTION_INFO_V1(timeid_time_support);
PG_FUNCTION_INFO_V1(timeid_created_in_support);

static set_rel_pathlist_hook_type next_pathlist_hook = NULL;
static create_upper_paths_hook_type next_upper_paths_hook = NULL;

/*
 * Being asked loads this library, in time for the hooks of that same query. It also leaves a mark
 * in invalItems, which at that point is empty for most other queries: those cost the hooks nothing.
 */
static Datum
mark_query(PG_FUNCTION_ARGS)
{
	SupportRequestSimplify *request = (SupportRequestSimplify *) PG_GETARG_POINTER(0);

	define_settings();
	if (IsA(request, SupportRequestSimplify) && request->root != NULL &&
		request->root->glob != NULL)
		record_plan_function_dependency(request->root, request->fcall->funcid);
	PG_RETURN_POINTER(NULL);
}

static bool
is_marked(const PlannerInfo *root)
{
	/* CREATE INDEX and CLUSTER plan with no join tree. */
	return root->glob->invalItems != NIL && root->parse->jointree != NULL;
}

/* keys.c knows our functions by these two names. */
Datum
timeid_time_support(PG_FUNCTION_ARGS)
{
	return mark_query(fcinfo);
}

Datum
timeid_created_in_support(PG_FUNCTION_ARGS)
{
	return mark_query(fcinfo);
}

static void
before_conditions(PlannerInfo *root, RelOptInfo *rel)
{
	if (is_marked(root))
		add_constant_ranges(root, rel);
}

static void
add_partitioned_paths(PlannerInfo *root, RelOptInfo *rel)
{
	Path *append = append_by_time(root, rel);

	if (append != NULL)
		add_path(rel, append);
	add_run_time_ranges(root, rel);
}

static void
after_paths(PlannerInfo *root, RelOptInfo *rel, Index relid, RangeTblEntry *entry)
{
	if (is_marked(root) && entry->rtekind == RTE_RELATION && !IS_DUMMY_REL(rel))
	{
		if (rel->part_scheme != NULL)
			add_partitioned_paths(root, rel);
		else if (!entry->inh && entry->relkind != RELKIND_FOREIGN_TABLE &&
				 entry->tablesample == NULL)
			add_key_paths(root, rel);
	}
	/* Last, so that another extension sees our paths. */
	if (next_pathlist_hook != NULL)
		next_pathlist_hook(root, rel, relid, entry);
}

static void
after_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output,
				  void *extra)
{
	if (stage == UPPERREL_ORDERED && is_marked(root))
		add_final_append(root, input, output);
	if (next_upper_paths_hook != NULL)
		next_upper_paths_hook(root, stage, input, output, extra);
}

void
install_planner_hooks(void)
{
	install_table_hook(before_conditions);
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = after_paths;
	next_upper_paths_hook = create_upper_paths_hook;
	create_upper_paths_hook = after_upper_paths;
}
