#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "pg/support/errors.h"
#include "pg/support/members.h"

static raises void
report_missing(const char *name)
{
	ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("\"%s\" of extension timeid does not exist", name),
					errhint("Run ALTER EXTENSION timeid UPDATE. If the extension was just dropped, "
							"create it and try again.")));
}

static Oid
private_schema(void)
{
	return get_namespace_oid("_timeid", true);
}

Relation
open_member_relation(const char *name, char relkind)
{
	Oid relid = get_relname_relid(name, private_schema());
	Relation member =
		get_rel_relkind(relid) == relkind ? try_relation_open(relid, RowExclusiveLock) : NULL;

	if (member == NULL)
		report_missing(name);
	return member;
}

Oid
find_internal_function(const char *name, int count, const Oid *types)
{
	Oid function = GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
								   PointerGetDatum(buildoidvector(types, count)),
								   ObjectIdGetDatum(private_schema()));

	if (!OidIsValid(function))
		report_missing(name);
	return function;
}

static bool
is_granted(Oid function)
{
	Oid checker = find_internal_function("is_granted", 2, (Oid[]){OIDOID, OIDOID});
	Datum answer;

	/* Like any privilege, it does not go by the transaction's snapshot. */
	PushActiveSnapshot(GetLatestSnapshot());
	answer = OidFunctionCall2(checker, ObjectIdGetDatum(GetUserId()), ObjectIdGetDatum(function));
	PopActiveSnapshot();
	return DatumGetBool(answer);
}

void
require_grant(FunctionCallInfo fcinfo)
{
	Oid caller = fcinfo->flinfo->fn_oid;

	if (!superuser() && !is_granted(caller))
		ereport(ERROR, (errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
						errmsg("permission denied for function %s", get_func_name(caller)),
						errhint("A superuser must grant EXECUTE on it to one of your roles. The "
								"grant to PUBLIC does not count.")));
}
