/* Strong random bits. */
#ifndef TIMEID_PG_RANDOM_H
#define TIMEID_PG_RANDOM_H

#include "pg/errors.h"

extern raises void report_no_randomness(void);

/* From a buffer, because a call to the source costs several times as much as the rest of an id. */
extern uint64 random_word(void);

#endif
