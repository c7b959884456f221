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
					errhint("If the extension was just dropped, create it and try again.")));
}

static Oid
private_schema(void)
{
	return get_namespace_oid("_timeid", true);
}

static Relation
try_open(Oid schema, const char *name, char relkind)
{
	Oid relid = get_relname_relid(name, schema);

	return get_rel_relkind(relid) == relkind ? try_relation_open(relid, RowExclusiveLock) : NULL;
}

Relation
open_member_relation(Oid caller, const char *name, char relkind)
{
	Oid home = get_func_namespace(caller);
	Relation member = try_open(home, name, relkind);

	/* That is where 0.1.0 keeps it. Once a view has its place, the schema _timeid is ours. */
	if (member == NULL && get_rel_relkind(get_relname_relid(name, home)) == RELKIND_VIEW)
		member = try_open(private_schema(), name, relkind);
	if (member == NULL)
		report_missing(name);
	return member;
}

bool
is_in_private_schema(Relation member)
{
	return RelationGetNamespace(member) == private_schema();
}

Oid
try_find_internal_function(const char *name, int count, const Oid *types)
{
	return GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
						   PointerGetDatum(buildoidvector(types, count)),
						   ObjectIdGetDatum(private_schema()));
}

Oid
find_internal_function(const char *name, int count, const Oid *types)
{
	Oid function = try_find_internal_function(name, count, types);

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
require_grant(Oid caller)
{
	if (!superuser() && !is_granted(caller))
		ereport(ERROR, (errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
						errmsg("permission denied for function %s", get_func_name(caller)),
						errhint("A superuser must grant EXECUTE on it to one of your roles. The "
								"grant to PUBLIC does not count.")));
}
