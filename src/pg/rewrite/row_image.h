/* A row by its bytes: an older version with the same key, or with 1.0 for 1.00, is another row. */
#ifndef TIMEID_PG_REWRITE_ROW_IMAGE_H
#define TIMEID_PG_REWRITE_ROW_IMAGE_H

#include "executor/tuptable.h"

/* These take rows whose columns have all been extracted, and skip the dropped ones. */

extern bool is_same_row(const TupleTableSlot *a, const TupleTableSlot *b);

extern uint64 hash_row(const TupleTableSlot *row);

/* Equal for equal rows, however they are compressed. NULL if it would be too large to store. */
extern bytea *image_of_row(const TupleTableSlot *row);

extern void restore_row(bytea *image, TupleTableSlot *row);

#endif
