/* Proves that a table's copies hold just its rows. It takes no lock that stops a client. */
#ifndef TIMEID_PG_REWRITE_COMPARE_H
#define TIMEID_PG_REWRITE_COMPARE_H

#include "utils/snapshot.h"

#include "pg/rewrite/plan.h"

/* The snapshot must be one for which the plan is caught up. */
extern bool matches_copies(const RewritePlan *plan, const CopiedTable *copied, Snapshot snapshot);

#endif
