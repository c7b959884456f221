/* What happens when the library is loaded, by a preload list or by its first use. */
#include "postgres.h"

#include "fmgr.h"

#include "pg/fence_board.h"
#include "pg/holders.h"
#include "pg/planner/planner.h"
#include "pg/settings.h"
#include "pg/shared.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	static const Segment *const segments[] = {&generator_segment, &fence_board_segment,
											  &horizon_segment, NULL};

	define_settings();
	reserve_segments(segments);
	install_planner_hook();
}
