#include "postgres.h"

#include "fmgr.h"
#include "nodes/supportnodes.h"
#include "optimizer/planmain.h"

#include "pg/planner/planner.h"
#include "pg/snowflake/settings.h"

PG_FUNCTION_INFO_V1(timeid_time_support);

static void
plan_by_key(PlannerInfo *root, RelOptInfo *rel)
{
	/* A partition inherits what was done for its parent. CREATE INDEX has no join tree. */
	if (root->glob->invalItems != NIL && enable_key_ranges && rel->reloptkind == RELOPT_BASEREL &&
		root->parse->jointree != NULL)
		order_by_key(root, rel, add_key_ranges(root, rel));
}

void
install_planner_hook(void)
{
	install_table_hook(plan_by_key);
}

/*
 * Being asked loads this library, in time for the hook of that same query. It also leaves a mark in
 * invalItems, which at that point is empty for most other queries: those cost the hook nothing.
 */
Datum
timeid_time_support(PG_FUNCTION_ARGS)
{
	SupportRequestSimplify *request = (SupportRequestSimplify *) PG_GETARG_POINTER(0);

	define_settings();
	if (IsA(request, SupportRequestSimplify) && request->root != NULL &&
		request->root->glob != NULL)
		record_plan_function_dependency(request->root, request->fcall->funcid);
	PG_RETURN_POINTER(NULL);
}
