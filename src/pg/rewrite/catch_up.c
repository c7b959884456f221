/* Applies a table's log to its copies. */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xact.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "parser/parse_relation.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "pg/rewrite/apply.h"
#include "pg/rewrite/capture.h"
#include "pg/rewrite/storage.h"
#include "pg/support/relations.h"

PG_FUNCTION_INFO_V1(timeid_apply_log);

#define CHANGES_PER_FETCH 100

/* A log of this size takes no time to read, even while writers are locked out. */
#define SMALL_LOG_PAGES 100

/*
 * Changes to rows that are alike, byte for byte, are added up; the copy cannot tell those apart
 * either. Removals come first, to make room for additions.
 */
#define NET_CHANGES                                                                                \
	"SELECT (abs(sign) * sign(net))::smallint, %1$s FROM ("                                        \
	"  SELECT *, sum(sign) OVER alike AS net, row_number() OVER alike - rank() OVER alike AS "     \
	"place"                                                                                        \
	"  FROM (TABLE ONLY %2$s UNION ALL TABLE ONLY %3$s) changes"                                   \
	"  WINDOW alike AS (ORDER BY ROW(%1$s) USING *< RANGE CURRENT ROW)) changes "                  \
	"WHERE place < abs(net) OR sign = 0 ORDER BY 1"

static char *
column_names(Relation log)
{
	StringInfoData names;

	initStringInfo(&names);
	for (int i = LOG_FIRST_COLUMN; i < RelationGetNumberOfAttributes(log); i++)
		appendStringInfo(&names, "%s%s", names.len > 0 ? ", " : "",
						 quote_identifier(NameStr(*attnumAttName(log, i + 1))));
	return names.data;
}

static char *
qualified_name(Relation table)
{
	return quote_qualified_identifier(get_namespace_name(RelationGetNamespace(table)),
									  RelationGetRelationName(table));
}

static void
apply_fetched(Mapping *mapping, HeapTuple fetched, TupleDesc columns)
{
	TupleTableSlot *change = mapping->change;

	ExecClearTuple(change);
	for (int i = 0; i < change->tts_tupleDescriptor->natts; i++)
		change->tts_values[i] = heap_getattr(fetched, i + 1, columns, &change->tts_isnull[i]);
	ExecStoreVirtualTuple(change);
	if (DatumGetInt16(change->tts_values[LOG_SIGN]) == CHANGES_LOST)
		report_outdated(mapping->source);
	apply_change(mapping);
}

/* Under the active snapshot. */
static int64
apply_net_changes(Mapping *mapping, Relation *logs)
{
	char *query = psprintf(NET_CHANGES, column_names(logs[0]), qualified_name(logs[0]),
						   qualified_name(logs[1]));
	int64 count = 0;
	Portal cursor;
	uint64 fetched;

	SPI_connect();
	cursor =
		SPI_cursor_open_with_args(NULL, query, 0, NULL, NULL, NULL, true, CURSOR_OPT_NO_SCROLL);
	do
	{
		SPITupleTable *changes;

		SPI_cursor_fetch(cursor, true, CHANGES_PER_FETCH);
		changes = SPI_tuptable;
		fetched = SPI_processed;
		for (uint64 i = 0; i < fetched; i++)
			apply_fetched(mapping, changes->vals[i], changes->tupdesc);
		SPI_freetuptable(changes);
		count += (int64) fetched;
	} while (fetched > 0);
	SPI_cursor_close(cursor);
	SPI_finish();
	return count;
}

/* Writers turn to the other log, so the next snapshot sees all that this one will ever hold. */
static Relation
lock_larger_log(Relation *logs)
{
	Relation larger = logs[RelationGetNumberOfBlocks(logs[1]) > RelationGetNumberOfBlocks(logs[0])];

	for (int attempt = 0; attempt < 1000 && RelationGetNumberOfBlocks(larger) > SMALL_LOG_PAGES;
		 attempt++)
	{
		if (ConditionalLockRelationOid(RelationGetRelid(larger), AccessExclusiveLock))
			return larger;
		CHECK_FOR_INTERRUPTS();
		pg_usleep(100);
	}
	return NULL;
}

/* Returns how many changes it made. */
Datum
timeid_apply_log(PG_FUNCTION_ARGS)
{
	Relation source = open_own_table(PG_GETARG_OID(0), AccessShareLock);
	Relation logs[LOG_COUNT];
	Mapping *mapping = begin_step(source, logs);
	Relation locked_log = lock_larger_log(logs);
	int64 count;

	PushCopiedSnapshot(GetLatestSnapshot());
	count = apply_net_changes(mapping, logs);
	for (int i = 0; i < LOG_COUNT; i++)
	{
		if (logs[i] == locked_log)
			give_empty_storage(logs[i]);
		else
			clear_log(logs[i], GetActiveSnapshot());
		relation_close(logs[i], NoLock);
	}
	PopActiveSnapshot();
	end_mapping(mapping);
	relation_close(source, NoLock);
	PG_RETURN_INT64(count);
}
