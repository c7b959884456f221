#ifndef TIMEID_PG_SNOWFLAKE_LAYOUT_H
#define TIMEID_PG_SNOWFLAKE_LAYOUT_H

#include "datatype/timestamp.h"

#include "bridge/snowflake/layout.h"
#include "pg/support/errors.h"

/* Raises an error for a negative id. */
extern TimeidSnowflakeParts unpack_snowflake(int64 id);

extern int checked_worker_id(int worker_id);

extern raises void report_negative_snowflake(int64 id);
extern raises void report_snowflake_time_out_of_range(TimestampTz time);

#endif
