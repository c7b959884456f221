#include "postgres.h"

#include "utils/timestamp.h"

#include "pg/snowflake/shared.h"

/* Raise it for any change to what a segment holds. A new segment needs no new number. */
#define LAYOUT_VERSION 1

SharedState *attached_state = NULL;

static Size
layout_size(void)
{
	return sizeof(int);
}

static void
init_layout(void *memory)
{
	*(int *) memory = LAYOUT_VERSION;
}

const Segment layout_segment = {"timeid layout", layout_size, init_layout};

void *
attach_shared(const Segment *segment)
{
	static const int *layout = NULL;

	if (layout == NULL)
		layout = attach_segment(&layout_segment);
	if (*layout != LAYOUT_VERSION)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("another version of timeid is using this server's shared memory"),
						errdetail("Two generators could issue the same Snowflake."),
						errhint("Restart the server.")));
	return attach_segment(segment);
}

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

/* Libraries of different releases generate side by side, so this name must stay. */
const Segment generator_segment = {"timeid v1", shared_state_size, init_shared_state};
