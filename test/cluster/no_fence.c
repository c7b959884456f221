/* Takes the place of src/pg/fence.c in a scratch build, to show that the campaign can fail. */
#include "postgres.h"

#include "pg/fence.h"

KnownFence known_fence = {true, PG_INT64_MAX, 0};

void
revive_fence(Oid caller, int64 time)
{
}

void
adopt_fence(Oid caller)
{
}

bool
extend_fence(Oid caller, int64 time)
{
	return true;
}

bool
read_fence(Oid caller, int64 time, int64 *reserved)
{
	*reserved = PG_INT64_MAX;
	return true;
}

bool
reset_fence(Oid caller, int64_t *abandoned)
{
	return false;
}
