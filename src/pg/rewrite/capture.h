#ifndef TIMEID_PG_REWRITE_CAPTURE_H
#define TIMEID_PG_REWRITE_CAPTURE_H

#include "pg/rewrite/mapping.h"

/* Raises an error if this transaction has written rows that are in no log or copy yet. */
extern void require_no_pending_changes(void);

/* For a step of the plan: opens both logs, and begins the mapping. */
extern Mapping *begin_step(Relation source, Relation *logs);

#endif
