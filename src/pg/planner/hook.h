#ifndef TIMEID_PG_PLANNER_HOOK_H
#define TIMEID_PG_PLANNER_HOOK_H

extern void install_planner_hooks(void);

#endif
