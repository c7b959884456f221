#include "postgres.h"

#include "catalog/pg_proc.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/errors.h"
#include "pg/members.h"

static raises void
report_missing(const char *name)
{
	ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("\"%s\" of extension timeid does not exist", name),
					errhint("If the extension was just dropped, create it and try again.")));
}

Oid
lock_member_relation(Oid caller, const char *name)
{
	Oid relid = get_relname_relid(name, get_func_namespace(caller));

	if (OidIsValid(relid))
		LockRelationOid(relid, RowExclusiveLock);
	/* It may have been dropped while we waited. */
	if (!SearchSysCacheExists1(RELOID, ObjectIdGetDatum(relid)))
		report_missing(name);
	return relid;
}

Oid
find_member_function(Oid caller, const char *name)
{
	Oid function = GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
								   PointerGetDatum(buildoidvector(NULL, 0)),
								   ObjectIdGetDatum(get_func_namespace(caller)));

	if (!OidIsValid(function))
		report_missing(name);
	return function;
}
