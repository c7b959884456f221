#include "postgres.h"

#include "utils/timestamp.h"

#include "pg/snowflake/shared.h"

SharedState *attached_state = NULL;

static Size
shared_state_size(void)
{
	return offsetof(SharedState, generator) + core_state_size();
}

static void
init_shared_state(void *memory)
{
	SharedState *state = memory;

	state->since = GetCurrentTimestamp();
	pg_atomic_init_u64(&state->sequence_overflows, 0);
	pg_atomic_init_u64(&state->clock_skew_errors, 0);
	pg_atomic_init_u32(&state->warned_of_default_worker, 0);
	core_state_init((TimeidGeneratorState *) state->generator);
}

/*
 * Libraries of different releases generate side by side, so this name and layout must stay. New
 * state goes in a segment of its own.
 */
const Segment generator_segment = {"timeid v1", shared_state_size, init_shared_state};
