/* What differs between server versions in writing rows, indexes and files. */
#ifndef TIMEID_PG_SUPPORT_COMPAT_STORAGE_H
#define TIMEID_PG_SUPPORT_COMPAT_STORAGE_H

#include "access/transam.h"
#include "catalog/index.h"
#include "commands/progress.h"
#include "nodes/execnodes.h"

#include "pg/support/compat.h"

#if PG_VERSION_NUM >= 190000
#define PROGRESS_COMMAND_CLUSTER PROGRESS_COMMAND_REPACK
#define PROGRESS_OF_CLUSTER(name) PROGRESS_REPACK_##name
#define PROGRESS_REPACK_COMMAND_CLUSTER REPACK_COMMAND_CLUSTER
#define PROGRESS_REPACK_HEAP_TUPLES_WRITTEN PROGRESS_REPACK_HEAP_TUPLES_INSERTED
#else
#define PROGRESS_OF_CLUSTER(name) PROGRESS_CLUSTER_##name
#endif

typedef enum StaleIndexes
{
	NO_INDEXES,
	SUMMARIZING_INDEXES,
	ALL_INDEXES
} StaleIndexes;

typedef struct IndexDefinition
{
	IndexInfo *info;
	List *column_names;
	Oid tablespace;
	Datum options;
	Oid collations[INDEX_MAX_KEYS];
	Oid classes[INDEX_MAX_KEYS];
	Datum class_options[INDEX_MAX_KEYS];
	int16 orders[INDEX_MAX_KEYS];
} IndexDefinition;

/* Returns the unique indexes that may now have a duplicate, if `defers_checks`. */
extern List *insert_index_entries(ResultRelInfo *target, EState *estate, TupleTableSlot *row,
								  StaleIndexes indexes, bool defers_checks);

/* Raises an error if the entry for that row has a duplicate. */
extern void check_index_entry(Relation index, IndexInfo *info, EState *estate, Relation table,
							  TupleTableSlot *row);

/* False if another transaction got there first. */
extern bool update_row(Relation table, ItemPointer old, TupleTableSlot *row, bool waits,
					   StaleIndexes *indexes);

/* False if another transaction has removed the row, or is about to. */
extern bool delete_row_without_waiting(Relation table, ItemPointer row, bool changes_partition);

/* Whether a rollback would discard what is written to the relation, with its file. */
extern bool has_uncommitted_storage(Relation relation);

/* Whether the server takes for granted that the column is not NULL in any stored row. */
extern bool is_never_null(TupleDesc columns, int place);

extern bool nulls_are_distinct(Relation index);

/* Gives the relation a new, empty file. The old one is removed at the commit. */
extern void set_new_file(Relation relation);

extern void rebuild_indexes(Oid table, int flags, int options);

/* Tells the relcache that `full` now has a file of this transaction, and `empty` the other's. */
extern void note_exchanged_files(Relation empty, Relation full);

/* An empty one with the same columns, as CLUSTER makes. */
extern Oid make_transient_table(Relation table);

/* No snapshot of this server sees a row of that table that an earlier transaction has removed. */
extern TransactionId removal_horizon(Relation table);

/*
 * The server takes a table of this transaction's own to have no other readers, and would leave out
 * the removed rows that they still see. This does not.
 */
extern void rebuild_indexes_for_all_snapshots(Relation table);

extern void copy_size_statistics(Form_pg_class to, const FormData_pg_class *from);

/* After its attributes have been changed. Each NOT NULL counts as valid. */
extern void finish_tuple_desc(TupleDesc columns);

/* No event trigger fires. */
extern Oid create_index(Relation table, const char *name, IndexDefinition *definition);

/* Has standbys cancel the transactions whose snapshots may not see `xid`. */
extern void cancel_standby_snapshots(FullTransactionId xid);

/* While it is on, pause_like_vacuum() sleeps as vacuum_cost_delay says. */
extern void count_costs(bool is_on);

extern void pause_like_vacuum(void);

/* Tells autovacuum. */
extern void report_row_counts(Relation table, int64 live, int64 dead);

#endif
