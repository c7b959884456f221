/* Makes one change in a table's copies. */
#ifndef TIMEID_PG_REWRITE_APPLY_H
#define TIMEID_PG_REWRITE_APPLY_H

#include "pg/rewrite/mapping.h"

/* Adds or removes the row in `mapping->change`, or raises an error. */
extern void apply_change(Mapping *mapping);

#endif
