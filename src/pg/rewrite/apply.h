/* Makes one change in a table's copies. */
#ifndef TIMEID_PG_REWRITE_APPLY_H
#define TIMEID_PG_REWRITE_APPLY_H

#include "pg/rewrite/mapping.h"

/* These take rows of the source. Those that return false did not find the old one. */

extern void add_to_copy(Mapping *mapping, TupleTableSlot *row);

/* `is_moved` tells a waiting SELECT FOR UPDATE that the row went to another partition. */
extern bool remove_from_copy(Mapping *mapping, TupleTableSlot *row, bool is_moved);

extern bool update_in_copy(Mapping *mapping, TupleTableSlot *old, TupleTableSlot *row);

/* Without one, many rows that are alike are found quickly only if they come one after another. */
extern bool has_key(Mapping *mapping);

extern RowWriter *writer_of(const Mapping *mapping, Copy *copy);

#endif
