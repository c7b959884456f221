/* The server-wide state behind Snowflakes. A restart or a crash empties it. */
#ifndef TIMEID_PG_SNOWFLAKE_SHARED_H
#define TIMEID_PG_SNOWFLAKE_SHARED_H

#include "datatype/timestamp.h"
#include "port/atomics.h"

#include "bridge/snowflake/generator.h"
#include "pg/support/compat_segment.h"

typedef struct SharedState
{
	TimestampTz since;
	pg_atomic_uint64 sequence_overflows;
	pg_atomic_uint64 clock_skew_errors;
	pg_atomic_uint32 warned_of_default_worker;
	uint64 generator[FLEXIBLE_ARRAY_MEMBER]; /* a TimeidGeneratorState */
} SharedState;

extern const Segment layout_segment;
extern const Segment generator_segment;
extern SharedState *attached_state;

/* Raises an error if a library with another layout of shared memory has come first. */
extern void *attach_shared(const Segment *segment);

static inline SharedState *
shared_state(void)
{
	if (unlikely(attached_state == NULL))
		attached_state = attach_shared(&generator_segment);
	return attached_state;
}

static inline TimeidGeneratorState *
generator_state(void)
{
	return (TimeidGeneratorState *) shared_state()->generator;
}

#endif
