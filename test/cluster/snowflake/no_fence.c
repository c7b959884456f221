/* Takes the place of src/pg/snowflake/fence.c in a scratch build, to show that the campaign can
 * fail. */
#include "postgres.h"

#include "pg/snowflake/fence.h"

void
advance_fence(int64 time)
{
}

void
adopt_fence(void)
{
}

bool
fence_claim(const TimeidClaim *claim)
{
	return true;
}

bool
read_fence(int64 time, int64 *reserved)
{
	*reserved = PG_INT64_MAX;
	return true;
}

bool
reset_fence(int64_t *abandoned)
{
	return false;
}
