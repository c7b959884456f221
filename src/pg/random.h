/* Strong random bits. */
#ifndef TIMEID_PG_RANDOM_H
#define TIMEID_PG_RANDOM_H

/* Straight from the source, leaving no copy behind: for secrets. */
extern void random_fill(void *out, size_t size);

/* From a buffer, because a call to the source costs several times as much as the rest of an id. */
extern uint64 random_word(void);

#endif
