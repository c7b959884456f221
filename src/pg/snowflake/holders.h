/* The transactions that have drawn Snowflakes, and so hold the horizon back. */
#ifndef TIMEID_PG_SNOWFLAKE_HOLDERS_H
#define TIMEID_PG_SNOWFLAKE_HOLDERS_H

#include "nodes/pg_list.h"
#include "utils/snapshot.h"

#include "bridge/snowflake/horizon.h"
#include "pg/support/compat_segment.h"

#define NOTHING_HELD PG_INT64_MAX

typedef struct OpenHolder
{
	TimeidHolder holder; /* the xid is known only once it is prepared */
	int pid;             /* 0 once it is prepared */
} OpenHolder;

extern const Segment horizon_segment;

extern TimeidHistory *shared_history(void);

/*
 * Holds the horizon at a millisecond that this transaction has just claimed an id in. False if a
 * reader may have passed it already: that id must not be used.
 */
extern bool hold_horizon(int64 time);

/* Of OpenHolder, in all databases. */
extern List *open_holders(void);

/* The earliest millisecond of any transaction in this database that the snapshot does not see. */
extern int64 earliest_held(Snapshot snapshot);

#endif
