#include "postgres.h"

#include "access/relation.h"
#include "commands/tablecmds.h"
#include "storage/sinval.h"
#include "utils/guc.h"
#include "utils/inval.h"

#include "pg/rewrite/alter.h"
#include "pg/rewrite/storage.h"
#include "pg/support/relations.h"
#include "pg/support/sql_call.h"
#include "pg/support/subtransaction.h"

/* Any change to a catalog sends every backend a message, but for comments and security labels. */
static uint64
catalog_version(void)
{
	uint64 messages;

	AcceptInvalidationMessages();
	messages = SharedInvalidMessageCounter;
	return messages << 32 | DatumGetUInt32(call_sql_function("annotations_version", 0, NULL));
}

Datum
describe_and_lock(const char *function, Oid table, Datum argument)
{
	uint64 version = catalog_version();
	Datum rewrite = call_sql(function, ObjectIdGetDatum(table), argument);

	if (rewrite == (Datum) 0)
		return rewrite;
	call_sql("lock_to_alter", rewrite);
	/* Only these locks keep out a new view. Describing it again holds up the clients, though. */
	if (catalog_version() == version)
		return rewrite;
	return call_sql(function, ObjectIdGetDatum(table), argument);
}

/* For the two that edit the catalogs, in rows that this transaction drops or has made. */
static Datum
call_as_superuser(const char *function, Datum rewrite)
{
	Privileges own = become_superuser();
	Datum result = call_sql(function, rewrite);

	restore_privileges(own);
	return result;
}

List *
alter_emptied(const char *search_path, Datum rewrite)
{
	int settings = NewGUCNestLevel();
	ListCell *cell;

	set_for_now("search_path", search_path);
	set_for_now("lock_timeout", "200ms");
	foreach (cell, oids_in(call_sql("sources", rewrite)))
	{
		Relation source = open_own_table(lfirst_oid(cell), AccessExclusiveLock);

		CheckTableNotInUse(source, "swap");
		relation_close(source, NoLock);
		give_empty_storage(lfirst_oid(cell));
	}
	AtEOXact_GUC(false, settings);

	rewrite = call_sql("begin_altering", rewrite, call_as_superuser("retype_dependents", rewrite));
	call_as_superuser("trust_constraints", rewrite);
	return oids_in(call_sql("end_altering", rewrite));
}
