/* What tells this server from a restore, a clone or a promoted standby of it. */
#ifndef TIMEID_PG_SNOWFLAKE_ORIGIN_H
#define TIMEID_PG_SNOWFLAKE_ORIGIN_H

#include "bridge/support/api.h"
#include "pg/support/compat_segment.h"

extern const Segment origin_segment;

/* The same in all backends. Until a restart, only recovery changes it. */
extern TimeidOrigin server_origin(void);

#endif
