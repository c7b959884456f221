/*
 * What backends tell each other of the fences, so that none has to wait for a fence's lock only to
 * read it. It may forget, but shows nothing that is not on disk.
 */
#ifndef TIMEID_PG_FENCE_BOARD_H
#define TIMEID_PG_FENCE_BOARD_H

#include "pg/compat_segment.h"

typedef struct FenceNotice
{
	Oid database;
	Oid file; /* changes if the fence is altered or made anew */
	uint32 resets;
	int64 reserved;
} FenceNotice;

extern const Segment fence_board_segment;

extern void post_notice(FenceNotice notice);

/* Fills in `reserved`, if there is a notice that matches the rest. */
extern bool find_notice(FenceNotice *notice);

/* How long it took, the last time that any fence was flushed. */
extern int64 last_flush_ms(void);
extern void note_flush(int64 milliseconds);

#endif
