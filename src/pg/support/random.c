#include "postgres.h"

#include <pthread.h>

#include "pg/support/random.h"

uint64 random_buffer[RANDOM_BUFFER_WORDS];
size_t random_words_left = 0;

void
report_no_randomness(void)
{
	ereport(ERROR, (errcode(ERRCODE_INTERNAL_ERROR), errmsg("could not generate random values")));
}

static void
discard_buffer(void)
{
	random_words_left = 0;
}

void
refill_random_buffer(void)
{
	static bool watching_forks = false;

	/* A child that inherited the buffer would repeat its parent's bits. */
	if (!watching_forks && pthread_atfork(NULL, NULL, discard_buffer) != 0)
		ereport(ERROR, (errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory")));
	watching_forks = true;

	if (!pg_strong_random(random_buffer, sizeof(random_buffer)))
		report_no_randomness();
	random_words_left = RANDOM_BUFFER_WORDS;
}
