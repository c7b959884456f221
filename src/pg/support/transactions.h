/* For a procedure that commits. Each transaction sees the present, and has its own memory. */
#ifndef TIMEID_PG_SUPPORT_TRANSACTIONS_H
#define TIMEID_PG_SUPPORT_TRANSACTIONS_H

#include "fmgr.h"
#include "storage/lock.h"

/* For what must outlive a transaction. */
extern MemoryContext procedure_context;

/* Commits the caller's, or raises an error if that is a transaction block. */
extern void begin_transactions(FunctionCallInfo fcinfo);

extern void next_transaction(void);

/* These two wait with no snapshot, for which another plan would wait in turn. */
extern void next_transaction_after(long milliseconds);
extern void next_transaction_holding(const LOCKTAG *session_lock);

extern void end_transactions(void);

#endif
