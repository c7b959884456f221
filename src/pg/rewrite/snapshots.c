#include "postgres.h"

#include <sys/stat.h>
#include <time.h>

#include "catalog/pg_type.h"
#include "storage/fd.h"
#include "utils/array.h"
#include "utils/xid8.h"

#include "pg/rewrite/snapshots.h"
#include "pg/support/transactions.h"
#include "pg/support/sql_call.h"

#define EXPORTS "pg_snapshots"
#define PAUSE_MS 50

/* An exported snapshot is a file for as long as it can be imported. */
static bool
may_have_been_export_since(time_t time)
{
	DIR *directory = AllocateDir(EXPORTS);
	bool has_file = false;
	struct dirent *entry;
	struct stat status;

	while (!has_file && (entry = ReadDir(directory, EXPORTS)) != NULL)
		has_file = entry->d_name[0] != '.';
	FreeDir(directory);
	return has_file || stat(EXPORTS, &status) != 0 || status.st_mtime >= time - 1;
}

/*
 * A snapshot that is taken later sees the change, though a long transaction may keep its xmin old.
 * So only the holders on the first list count, unless one of them may have handed its snapshot on.
 * It can do that while a list is being made, but not during two.
 */
void
wait_for_older_snapshots(FullTransactionId xid)
{
	ArrayType *holders = MemoryContextAllocZero(procedure_context, sizeof(ArrayType));
	bool lists_anew = true;
	int empty_lists = 0;
	time_t listed_at = 0;

	for (int round = 0;; round++)
	{
		MemoryContext caller;
		Datum remaining;

		if (lists_anew)
			listed_at = time(NULL);
		remaining = call_sql("remaining_holders", FullTransactionIdGetDatum(xid),
							 PointerGetDatum(lists_anew ? construct_empty_array(TEXTOID) : holders),
							 Int32GetDatum(round));
		empty_lists = lists_anew && remaining == (Datum) 0 ? empty_lists + 1 : 0;
		lists_anew = may_have_been_export_since(listed_at);
		if (remaining == (Datum) 0 && (!lists_anew || empty_lists == 2))
			return;
		if (remaining == (Datum) 0)
			continue;

		pfree(holders);
		caller = MemoryContextSwitchTo(procedure_context);
		holders = DatumGetArrayTypePCopy(remaining);
		MemoryContextSwitchTo(caller);
		next_transaction_after(PAUSE_MS);
	}
}
