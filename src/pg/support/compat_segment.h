/* Shared memory by name, as PostgreSQL 17 offers it, on every version. */
#ifndef TIMEID_PG_SUPPORT_COMPAT_SEGMENT_H
#define TIMEID_PG_SUPPORT_COMPAT_SEGMENT_H

typedef struct Segment
{
	const char *name;
	Size (*size)(void);
	void (*init)(void *memory);
} Segment;

/* Sets memory aside, if the library is being preloaded. The list ends with NULL. */
extern void reserve_segments(const Segment *const *segments);

/* The same memory in every backend, until a restart or a crash. Call it once in each. */
extern void *attach_segment(const Segment *segment);

#endif
