/* Waiting for the clock, and giving up on it. */
#ifndef TIMEID_PG_SNOWFLAKE_CLOCK_H
#define TIMEID_PG_SNOWFLAKE_CLOCK_H

#include "pg/support/errors.h"

#define NSECS_PER_MSEC INT64CONST(1000000)

/* Sleeps for elapsed time, so it ends whatever the wall clock does. It can be cancelled. */
extern void sleep_nanoseconds(int64 duration);

/* "5.002 s" */
extern char *format_seconds(int64 milliseconds);

/* Counts and raises the error for a clock too far behind `what`. */
extern raises void report_clock_behind(int64 milliseconds, const char *what);

#endif
