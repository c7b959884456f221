/*
 * The sequence that stores a database's fence. A sequence is WAL-logged, so it reaches crash
 * recovery and standbys, and it is not transactional, so a rollback cannot take a reservation back.
 */
#ifndef TIMEID_PG_SNOWFLAKE_FENCE_SEQUENCE_H
#define TIMEID_PG_SNOWFLAKE_FENCE_SEQUENCE_H

#include "access/xlogdefs.h"
#include "storage/buf_internals.h"

#include "pg/support/errors.h"

/* Every write gives the sequence's page a new LSN, whoever makes it. */
typedef struct PageVersion
{
	Buffer buffer;
	BufferTag tag;
	XLogRecPtr lsn;
} PageVersion;

typedef struct FenceSequence
{
	Oid relid;
	Oid owner;
	Oid file;
	/* As last read: */
	int64 value;
	bool was_restarted; /* and so has forgotten what it promised */
	PageVersion page;
} FenceSequence;

/* Finds and reads this database's. */
extern FenceSequence open_fence_sequence(void);

/* Keeps out timeid's other writers, though not a setval(), and reads the sequence again. */
extern bool lock_fence_sequence(FenceSequence *sequence, bool wait);
extern void unlock_fence_sequence(const FenceSequence *sequence);

/* Returns how far the WAL must be flushed before the value can be relied on. */
extern XLogRecPtr write_fence_sequence(const FenceSequence *sequence, int64 value);

/* False once the sequence is written, and sometimes without that. It takes no lock. */
extern bool is_page_unchanged(const PageVersion *page);

extern raises void report_tampering(const char *what, const char *hint);

/* Its value, for monitoring, whatever has been done to it. */
extern int64 peek_at_fence_sequence(void);

#endif
