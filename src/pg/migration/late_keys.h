/* Links that were copied before their row had come. */
#ifndef TIMEID_PG_MIGRATION_LATE_KEYS_H
#define TIMEID_PG_MIGRATION_LATE_KEYS_H

#include "pg/rewrite/mapping.h"

/* Points a table's links at these OldKeys. Calls `on_row` for each row that it reads. */
extern void repair_links(Mapping *mapping, const List *late_keys, void (*on_row)(void *argument),
						 void *argument);

#endif
