#include "postgres.h"

#include <time.h>

#include "miscadmin.h"

#include "pg/snowflake/clock.h"
#include "pg/snowflake/identity.h"
#include "pg/snowflake/shared.h"
#include "pg/support/compat.h"

#define NSECS_PER_SECOND (1000 * NSECS_PER_MSEC)

/* A latch wait would round up to whole milliseconds, and so lose some of them. */
void
sleep_nanoseconds(int64 duration)
{
	struct timespec left = {duration / NSECS_PER_SECOND, duration % NSECS_PER_SECOND};
	bool interrupted;

	do
	{
		CHECK_FOR_INTERRUPTS();
		pgstat_report_wait_start(PG_WAIT_EXTENSION);
		interrupted = nanosleep(&left, &left) != 0 && errno == EINTR;
		pgstat_report_wait_end();
	} while (interrupted);
}

char *
format_seconds(int64 milliseconds)
{
	long long whole = milliseconds / 1000;
	int fraction = (int) (milliseconds % 1000);

	return fraction == 0 ? psprintf("%lld s", whole) : psprintf("%lld.%03d s", whole, fraction);
}

void
report_clock_behind(int64 milliseconds, const char *what)
{
	pg_atomic_fetch_add_u64(&shared_state()->clock_skew_errors, 1);
	ereport(ERROR,
			(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), errmsg("clock moved backwards"),
			 errdetail("The clock is %s behind %s; timeid.max_clock_skew is %s.",
					   format_seconds(milliseconds), what, format_seconds(current_max_skew_ms())),
			 errhint("Correct the clock or wait. If it was ahead by mistake, see "
					 "snowflake_reset_clock().")));
}
