#ifndef TIMEID_PG_SNOWFLAKE_HORIZON_H
#define TIMEID_PG_SNOWFLAKE_HORIZON_H

#include "fmgr.h"

/* As a Snowflake, for the active snapshot. It uses the call's fn_extra. */
extern int64 horizon_for_call(FunctionCallInfo fcinfo);

#endif
