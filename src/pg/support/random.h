/* Strong random bits. */
#ifndef TIMEID_PG_SUPPORT_RANDOM_H
#define TIMEID_PG_SUPPORT_RANDOM_H

#include "pg/support/errors.h"

extern raises void report_no_randomness(void);

#define RANDOM_BUFFER_WORDS (16384 / sizeof(uint64))

extern uint64 random_buffer[RANDOM_BUFFER_WORDS];
extern size_t random_words_left;
extern void refill_random_buffer(void);

/* From a buffer, because a call to the source costs several times as much as the rest of an id. */
static inline uint64
random_word(void)
{
	if (unlikely(random_words_left == 0))
		refill_random_buffer();
	return random_buffer[--random_words_left];
}

#endif
