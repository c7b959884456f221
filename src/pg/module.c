/* What happens when the library is loaded, by a preload list or by its first use. */
#include "postgres.h"

#include "fmgr.h"

#include "pg/planner/hook.h"
#include "pg/snowflake/holders.h"
#include "pg/snowflake/origin.h"
#include "pg/snowflake/reservations.h"
#include "pg/snowflake/settings.h"
#include "pg/snowflake/shared.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	static const Segment *const segments[] = {&layout_segment,
											  &generator_segment,
											  &reservations_segment,
											  &renewals_segment,
											  &horizon_segment,
											  &origin_segment,
											  NULL};

	define_settings();
	reserve_segments(segments);
	install_planner_hooks();
}
