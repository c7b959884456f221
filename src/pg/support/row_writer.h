/* Writes rows as they are: no trigger fires, but any kind of index is kept up. */
#ifndef TIMEID_PG_SUPPORT_ROW_WRITER_H
#define TIMEID_PG_SUPPORT_ROW_WRITER_H

#include "nodes/execnodes.h"

typedef struct RowWriter
{
	TupleTableSlot *slot; /* for the caller to fill */
	EState *estate;
	ResultRelInfo *target;
	List *unchecked; /* index entries that may have a duplicate */
} RowWriter;

extern RowWriter *begin_writing(Relation table);

extern void insert_row(RowWriter *writer);

/* False if another transaction got there first. */
extern bool replace_row(RowWriter *writer, ItemPointer old, bool waits);

extern IndexInfo *index_info(const RowWriter *writer, Relation index);

/* Only this checks the unique indexes, so rows can be written in any order. */
extern void end_writing(RowWriter *writer);

#endif
