/* All that differs between server versions, or reaches into the server's internals. */
#ifndef TIMEID_PG_COMPAT_H
#define TIMEID_PG_COMPAT_H

#include "nodes/execnodes.h"
#include "utils/guc.h"
#include "utils/relcache.h"
#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#if PG_VERSION_NUM < 130000
#error "timeid needs PostgreSQL 13 or later"
#endif

#if PG_VERSION_NUM < 150000
#define MarkGUCPrefixReserved EmitWarningsOnPlaceholders
#endif

typedef struct config_generic SettingRecord;

/* Makes a setting that was defined as anyone's a superuser's, and keeps its value. */
extern SettingRecord *restrict_setting(const char *name);

/* Where its value came from, in words; NULL if it was not given one. */
extern const char *setting_source(const SettingRecord *record);

extern bool was_set_without_right(const SettingRecord *record);

extern bool is_running_alter_system(void);

/* Also while a library is being preloaded. */
extern int max_backends(void);

/* From 0 to max_backends() - 1. */
extern int backend_number(void);

extern uint32 local_transaction_id(void);

/* Whether a rollback would discard what is written to the relation, and bring back its old file. */
extern bool has_uncommitted_storage(Relation relation);

/* Writes rows as they are: no trigger fires, but any kind of index is kept up. */
typedef struct RowWriter
{
	TupleTableSlot *slot; /* for the caller to fill */
	EState *estate;
	ResultRelInfo *target;
} RowWriter;

extern RowWriter *begin_writing(Relation table);

/* Inserts, or replaces the row at `old` if that is valid. False if another got there first. */
extern bool write_row(RowWriter *writer, ItemPointer old);

extern void end_writing(RowWriter *writer);

extern void run_utility(Node *statement, const char *sql);

extern Oid define_unbuilt_index(Oid table, IndexStmt *statement);

#endif
