/*
 * Turns the rows of a table into rows of its copies.
 *
 * What they become is defined by a view on the log: its columns are those of a copy, and then the
 * copy that the row belongs in. Only its select list is used, one row at a time.
 */
#ifndef TIMEID_PG_REWRITE_MAPPING_H
#define TIMEID_PG_REWRITE_MAPPING_H

#include "nodes/execnodes.h"

#include "pg/rewrite/log.h"
#include "pg/support/errors.h"
#include "pg/support/key_scan.h"
#include "pg/support/row_writer.h"

/* The arguments of the trigger on a table that is being rewritten. */
typedef struct Capture
{
	Oid logs[LOG_COUNT];
	Oid view;
	char *search_path; /* for the functions in the table's indexes */
	bool follows;      /* writers change the copies themselves */
} Capture;

typedef struct Copy
{
	Relation table;
	/* NULL until they are needed: */
	struct BulkInsertStateData *bulk_state;
	RowWriter *writer;
	KeyScan *finder;
} Copy;

typedef struct Mapping
{
	Relation source;
	EState *estate;
	TupleTableSlot *change; /* of the log's form, for the caller to fill */
	ProjectionInfo *projection;
	Oid view_owner;
	List *copies;
	/* To be put back: */
	Oid user;
	int security_context;
	int settings;
} Mapping;

/* False if the table has no such trigger. */
extern bool find_capture(Relation source, Capture *capture);

extern raises void report_outdated(Relation source);

/* The log must fit. Until the mapping ends, this backend acts as the table's owner. */
extern Mapping *begin_mapping(Relation source, const Capture *capture, Relation log);

/* Maps `change`, and returns its copy. It frees the row that it mapped before. */
extern Copy *map_change(Mapping *mapping);

/* Fills a slot of the copy's form with the row that was just mapped. */
extern void store_mapped_row(const Mapping *mapping, const Copy *copy, TupleTableSlot *row);

extern void end_mapping(Mapping *mapping);

/* While a row is being mapped: functions in the view can keep things open until this shuts down. */
extern ExprContext *mapping_context;

#endif
