/* Applies the log to the copies, and hands over to the writers. */
#ifndef TIMEID_PG_REWRITE_CATCH_UP_H
#define TIMEID_PG_REWRITE_CATCH_UP_H

#include "utils/snapshot.h"

#include "pg/rewrite/plan.h"

/* Both of these commit, which frees any RewritePlan. */

/* Has writers log their changes, so that none holds a lock on a copy, or races with a step. */
extern void stop_following(Oid table);

/* Ends with the plan in the phase FOLLOWING, or with an error. */
extern void catch_up(Oid table);

/* Whether that snapshot sees the same rows in the tables and in their copies. */
extern bool is_caught_up(const RewritePlan *plan, Snapshot snapshot);

extern raises void report_falling_behind(Oid table);

/* Has the next plan copy it again, and commits that. */
extern raises void reject_copy(const RewritePlan *plan, Oid source);

#endif
