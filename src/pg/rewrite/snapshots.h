/*
 * A snapshot from before the copies were complete would see wrong rows after the swap. So, like
 * CREATE INDEX CONCURRENTLY, a rewrite waits until there is none.
 */
#ifndef TIMEID_PG_REWRITE_SNAPSHOTS_H
#define TIMEID_PG_REWRITE_SNAPSHOTS_H

#include "access/transam.h"

/* For all that may not see that transaction, which has committed. It commits as it waits. */
extern void wait_for_older_snapshots(FullTransactionId xid);

#endif
