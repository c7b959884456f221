/* How much disk a plan takes. It waits for no lock, and counts the files that a step is writing. */
#include "postgres.h"

#include <sys/stat.h>

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/indexing.h"
#include "catalog/pg_class.h"
#include "common/relpath.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/snapmgr.h"

#include "pg/support/datum.h"

PG_FUNCTION_INFO_V1(timeid_plan_size);

static int64
size_of_file(const FormData_pg_class *class)
{
	Oid tablespace = OidIsValid(class->reltablespace) ? class->reltablespace : MyDatabaseTableSpace;
	char *first = psprintf("%s/%u", GetDatabasePath(MyDatabaseId, tablespace), class->relfilenode);
	int64 size = 0;
	struct stat status;

	for (int segment = 0;
		 stat(segment == 0 ? first : psprintf("%s.%d", first, segment), &status) == 0; segment++)
		size += status.st_size;
	return size;
}

/* Those whose column has that value. One that is being given a new file is there twice. */
static List *
class_rows(AttrNumber column, Oid value)
{
	Relation catalog = relation_open(RelationRelationId, AccessShareLock);
	SnapshotData uncommitted_too;
	List *rows = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;

	InitDirtySnapshot(uncommitted_too);
	ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(value));
	scan = systable_beginscan(catalog, ClassOidIndexId, column == Anum_pg_class_oid,
							  &uncommitted_too, 1, &key);
	while (HeapTupleIsValid(row = systable_getnext(scan)))
		rows = lappend(rows, GETSTRUCT(heap_copytuple(row)));
	systable_endscan(scan);
	relation_close(catalog, AccessShareLock);
	return rows;
}

/* plan_size(schema): the bytes of its copies, and of all else */
Datum
timeid_plan_size(PG_FUNCTION_ARGS)
{
	int64 copies = 0;
	int64 logs = 0;
	List *seen_toast = NIL;
	ListCell *cell;

	foreach (cell, class_rows(Anum_pg_class_relnamespace, PG_GETARG_OID(0)))
	{
		const FormData_pg_class *class = lfirst(cell);
		int64 *total =
			strncmp(NameStr(class->relname), "copy_", strlen("copy_")) == 0 ? &copies : &logs;
		ListCell *toast;

		*total += size_of_file(class);
		if (!OidIsValid(class->reltoastrelid) || list_member_oid(seen_toast, class->reltoastrelid))
			continue;
		seen_toast = lappend_oid(seen_toast, class->reltoastrelid);
		foreach (toast, class_rows(Anum_pg_class_oid, class->reltoastrelid))
			*total += size_of_file(lfirst(toast));
	}
	return result_row(fcinfo, (Datum[]){Int64GetDatum(copies), Int64GetDatum(logs)},
					  (bool[]){false, false});
}
