#ifndef TIMEID_PG_REWRITE_STORAGE_H
#define TIMEID_PG_REWRITE_STORAGE_H

#include "utils/relcache.h"

/* As TRUNCATE does, but unseen by triggers and subscribers. Needs an AccessExclusiveLock. */
extern void give_empty_storage(Relation table);

#endif
