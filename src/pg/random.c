#include "postgres.h"

#include <pthread.h>

#include "pg/random.h"

static uint64 buffer[4096 / sizeof(uint64)];
static size_t words_left = 0;

void
report_no_randomness(void)
{
	ereport(ERROR, (errcode(ERRCODE_INTERNAL_ERROR), errmsg("could not generate random values")));
}

static void
discard_buffer(void)
{
	words_left = 0;
}

static pg_noinline void
refill_buffer(void)
{
	static bool watching_forks = false;

	/* A child that inherited the buffer would repeat its parent's bits. */
	if (!watching_forks && pthread_atfork(NULL, NULL, discard_buffer) != 0)
		ereport(ERROR, (errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory")));
	watching_forks = true;

	if (!pg_strong_random(buffer, sizeof(buffer)))
		report_no_randomness();
	words_left = lengthof(buffer);
}

uint64
random_word(void)
{
	if (unlikely(words_left == 0))
		refill_buffer();
	return buffer[--words_left];
}
