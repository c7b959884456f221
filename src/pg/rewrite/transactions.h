/* A step is a row of transactions. Each sees the present, and has its own memory. */
#ifndef TIMEID_PG_REWRITE_TRANSACTIONS_H
#define TIMEID_PG_REWRITE_TRANSACTIONS_H

#include "fmgr.h"

/* Commits, waits until no other step of that table's plan runs, and begins a transaction. */
extern void begin_step(FunctionCallInfo fcinfo, Oid table);

extern void next_transaction(void);

/* The same, with no snapshot in between, for which another plan would wait. */
extern void next_transaction_after(long milliseconds);

extern void end_step(Oid table);

/* For what must outlive a transaction. */
extern MemoryContext step_context;

#endif
