/* The server-wide state behind Snowflakes. A restart or a crash empties it. */
#ifndef TIMEID_PG_SHARED_H
#define TIMEID_PG_SHARED_H

#include "datatype/timestamp.h"
#include "port/atomics.h"

#include "bridge/generator.h"
#include "pg/compat_segment.h"

typedef struct SharedState
{
	TimestampTz since;
	pg_atomic_uint64 sequence_overflows;
	pg_atomic_uint64 clock_skew_errors;
	pg_atomic_uint32 warned_of_default_worker;
	uint64 lifetime[FLEXIBLE_ARRAY_MEMBER]; /* a TimeidLifetime */
} SharedState;

extern const Segment generator_segment;
extern SharedState *attached_state;

static inline SharedState *
shared_state(void)
{
	if (unlikely(attached_state == NULL))
		attached_state = attach_segment(&generator_segment);
	return attached_state;
}

static inline TimeidLifetime *
shared_lifetime(void)
{
	return (TimeidLifetime *) shared_state()->lifetime;
}

#endif
