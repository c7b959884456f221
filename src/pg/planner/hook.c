#include "postgres.h"

#include "fmgr.h"
#include "optimizer/plancat.h"

#include "pg/planner/planner.h"
#include "pg/settings.h"

PG_FUNCTION_INFO_V1(timeid_time_support);

static get_relation_info_hook_type next_hook = NULL;

/* Until the planner has met extract_timestamp(), there is nothing to look for. */
static bool has_met_time = false;

static void
plan_by_key(PlannerInfo *root, Oid relation, bool is_parent, RelOptInfo *rel)
{
	if (next_hook != NULL)
		next_hook(root, relation, is_parent, rel);

	/* A partition inherits what was done for its parent. CREATE INDEX has no join tree. */
	if (has_met_time && enable_key_ranges && rel->reloptkind == RELOPT_BASEREL &&
		root->parse->jointree != NULL)
		order_by_key(root, rel, add_key_ranges(root, rel));
}

void
install_planner_hook(void)
{
	next_hook = get_relation_info_hook;
	get_relation_info_hook = plan_by_key;
}

/* Being asked loads this library, in time for the hook of that same query. */
Datum
timeid_time_support(PG_FUNCTION_ARGS)
{
	define_settings();
	has_met_time = true;
	PG_RETURN_POINTER(NULL);
}
