/* How far a rewrite has come. src/sql/rewrite/state.sql describes the rows that this reads. */
#ifndef TIMEID_PG_REWRITE_PLAN_H
#define TIMEID_PG_REWRITE_PLAN_H

#include "access/attnum.h"
#include "access/transam.h"
#include "datatype/timestamp.h"
#include "nodes/pg_list.h"

#include "pg/support/errors.h"

/* pg_upgrade would leave a plan behind. A regproc column makes it refuse, and print this name. */
#define STATE_TABLE "finish_or_undo_this_plan_before_pg_upgrade"
#define COPIED_TABLES "copied_tables"
#define KEY_TIMES "key_times"
#define LOG_COUNT 2

typedef enum Phase
{
	LOGGING = 'l',
	FOLLOWING = 'f', /* writers change the copies themselves */
	READY = 'r',     /* the same, and no snapshot is left that may not see `last_change` */
	SWAPPED = 's',
} Phase;

typedef enum StateColumn
{
	STATE_TABLE_ID = 1,
	STATE_REQUEST,
	STATE_SCHEME,
	STATE_KEY_COLUMN,
	STATE_TIME_COLUMN,
	STATE_TIME_ZONE,
	STATE_SALT,
	STATE_SEARCH_PATH,
	STATE_FINGERPRINT,
	STATE_STARTED,
	STATE_PHASE,
	STATE_LAST_CHANGE,
	STATE_IS_COMPARED,
	STATE_AFTERWARDS,
	STATE_STOPS_PG_UPGRADE,
} StateColumn;

typedef enum CopiedColumn
{
	COPIED_SOURCE = 1,
	COPIED_CONVERSIONS,
	COPIED_BOUNDS,
	COPIED_SOURCE_FILE,
	COPIED_COPIES,
	COPIED_FILLED,
	COPIED_INDEXED,
} CopiedColumn;

typedef struct RewritePlan
{
	Oid schema;
	Oid logs[LOG_COUNT];
	Oid table;
	char *scheme; /* NULL unless new keys are derived */
	AttrNumber key_column;
	AttrNumber time_column; /* 0 if there is none */
	char *time_zone;        /* of that column; NULL for UTC */
	text *salt;
	char *search_path; /* for the functions in the tables' indexes */
	TimestampTz started;
	Phase phase;
	FullTransactionId last_change; /* to the copies, by anyone but a writer */
	bool is_compared;
} RewritePlan;

typedef struct CopiedTable
{
	Oid source;
	char *conversions; /* a Conversion for each of its columns */
	bytea *bounds;     /* two for each copy but the last, which takes all other keys */
	Oid source_file;
	List *copies;
} CopiedTable;

extern char *plan_schema_name(Oid table);

/* A relation in a plan's schema. */
extern Oid private_relation(Oid schema, const char *name);

extern char *log_name(int place);

/* As it is now, at any isolation level. */
extern RewritePlan *read_plan(Oid schema);

/* NULL if the table has none. */
extern RewritePlan *find_plan(Oid table);

extern CopiedTable *read_copied_table(const RewritePlan *plan, Oid source);

extern List *read_copied_tables(const RewritePlan *plan);

/* For a value that is passed by reference, 0 stands for NULL. */
extern void set_state(const RewritePlan *plan, StateColumn column, Datum value);
extern void set_copied(const RewritePlan *plan, Oid source, CopiedColumn column, Datum value);

extern raises void refuse_step(const char *reason);

#endif
