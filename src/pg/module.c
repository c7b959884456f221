/* What happens when the library is loaded, by a preload list or by its first use. */
#include "postgres.h"

#include "fmgr.h"

#include "pg/settings.h"
#include "pg/shared.h"

#if PG_VERSION_NUM < 130000
#error "timeid needs PostgreSQL 13 or later"
#endif

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	define_settings();
	request_shared_state();
}
