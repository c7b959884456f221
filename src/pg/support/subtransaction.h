/* Work that can be taken back, also while a transaction commits. */
#ifndef TIMEID_PG_SUPPORT_SUBTRANSACTION_H
#define TIMEID_PG_SUPPORT_SUBTRANSACTION_H

/* Returns whether to keep what it did. */
typedef bool (*Attempt)(void *argument);

/* Any error is raised again. */
extern void attempt(Attempt body, void *argument);

/* Whether it was kept. Only a cancel is raised again. */
extern bool attempt_quietly(Attempt body, void *argument);

/* The same, but all errors are raised again except for giving up on a lock. */
extern bool attempt_unless_blocked(Attempt body, void *argument);

/* Lasts until the enclosing NewGUCNestLevel() or subtransaction ends. */
extern void set_for_now(const char *name, const char *value);

#endif
