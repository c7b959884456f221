/*
 * The reservation that each database last flushed, so that no backend has to wait for a fence's
 * lock only to read it. One can be forgotten, but none is published before it is on disk.
 */
#ifndef TIMEID_PG_SNOWFLAKE_RESERVATIONS_H
#define TIMEID_PG_SNOWFLAKE_RESERVATIONS_H

#include "pg/support/compat_segment.h"

#define NOTHING_RESERVED 0

typedef struct SharedReservation
{
	Oid database;
	Oid file; /* changes if the fence is altered or made anew */
	uint32 resets;
	int64 reserved;
} SharedReservation;

extern const Segment reservations_segment;
extern const Segment renewals_segment;

extern void publish_reservation(SharedReservation reservation);

/* This database's, for that file of its fence. `reserved` may be NOTHING_RESERVED. */
extern SharedReservation find_reservation(Oid file);

/* About how long a fence has lately taken to reach the disk. */
extern int64 last_flush_ms(void);
extern void note_flush(int64 milliseconds);

/* These time a renewal of this database's that nobody waits for. */
extern void note_renewal_begun(int64 time);
extern void note_renewal_pending(int64 time);

#endif
