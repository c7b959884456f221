/* One round of a catch-up: all that one snapshot sees in the log goes to the copies. */
#ifndef TIMEID_PG_REWRITE_ROUND_H
#define TIMEID_PG_REWRITE_ROUND_H

#include "pg/rewrite/plan.h"

typedef struct Round
{
	RewritePlan *plan;
	void (*on_row)(void *argument); /* may raise an error */
	void *argument;
	/* What has come of it so far: */
	int64 change_count;
	double share_done;
	Oid broken; /* a table whose copy lacks a row, and is of no more use */
} Round;

/* `locked_log` is one that no writer can reach, or InvalidOid. */
extern void run_round(Round *round, Oid locked_log);

#endif
