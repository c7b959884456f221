/* The steps of a plan, in order. docs/architecture.md says what each is for. */
#ifndef TIMEID_PG_REWRITE_STEPS_H
#define TIMEID_PG_REWRITE_STEPS_H

/* All commit as they go. Each can be run again after an error, or after it has ended. */
typedef void Step(Oid table, Datum argument);

extern Step prepare_step;
extern Step copy_step;
extern Step follow_step;
extern Step compare_step;
extern Step swap_step;
extern Step finish_step;
extern Step undo_step;

/* How often a step lets go and catches up again, before it gives up. */
#define MAX_CATCH_UPS 10

#endif
