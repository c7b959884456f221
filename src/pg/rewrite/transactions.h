/* A step is a row of transactions. Each sees the present, and has its own memory. */
#ifndef TIMEID_PG_REWRITE_TRANSACTIONS_H
#define TIMEID_PG_REWRITE_TRANSACTIONS_H

#include "fmgr.h"

/* For a procedure whose first argument is a table. Commits, and then calls hold_plan_of(). */
extern Oid begin_steps(FunctionCallInfo fcinfo);

/*
 * Waits until nobody else runs a step of that table's plan, and begins a transaction. Returns the
 * table, or the one that has taken its place meanwhile.
 */
extern Oid hold_plan_of(Oid table);

extern void next_transaction(void);

/* The same, with no snapshot in between, for which another plan would wait. */
extern void next_transaction_after(long milliseconds);

extern void end_steps(void);

/* For what must outlive a transaction. */
extern MemoryContext step_context;

#endif
