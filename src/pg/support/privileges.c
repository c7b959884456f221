/* GRANT would record the owner as every grantor, and a later REVOKE would then not cascade. */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/support/relations.h"

PG_FUNCTION_INFO_V1(timeid_set_table_privileges);
PG_FUNCTION_INFO_V1(timeid_set_column_privileges);
PG_FUNCTION_INFO_V1(timeid_set_routine_privileges);

/* Where an object's privileges are stored. */
typedef struct Holder
{
	ObjectAddress object;
	Oid owner;
	Oid catalog;
	int cache;
	int column;
	HeapTuple row;
} Holder;

/* The privileges are the call's last argument; NULL means the built-in ones. */
static void
set_privileges(const Holder *holder, FunctionCallInfo fcinfo)
{
	bool is_null = PG_ARGISNULL(PG_NARGS() - 1);
	Acl *acl = is_null ? NULL : PG_GETARG_ACL_P(PG_NARGS() - 1);
	bool was_null;
	Datum old = SysCacheGetAttr(holder->cache, holder->row, (AttrNumber) holder->column, &was_null);
	Oid *old_roles;
	Oid *roles;
	int old_count = aclmembers(was_null ? NULL : DatumGetAclP(old), &old_roles);
	int count;

	PreventCommandIfReadOnly("GRANT");
	/* The server wants one dimension, which '{}' lacks. */
	if (acl != NULL && ARR_NDIM(acl) == 0)
		acl = make_empty_acl();
	count = aclmembers(acl, &roles);
	update_catalog_row(holder->catalog, with_value(holder->row, holder->catalog, holder->column,
												   PointerGetDatum(acl), is_null));
	updateAclDependencies(holder->object.classId, holder->object.objectId,
						  holder->object.objectSubId, holder->owner, old_count, old_roles, count,
						  roles);
	CommandCounterIncrement();
}

static Holder
table_holder(FunctionCallInfo fcinfo)
{
	Oid relid = PG_ARGISNULL(0) ? InvalidOid : PG_GETARG_OID(0);
	HeapTuple row;

	require_ownership(relid);
	LockRelationOid(relid, ShareUpdateExclusiveLock);
	row = copy_of_class_row(relid);
	return (Holder){.object = {RelationRelationId, relid, 0},
					.owner = ((Form_pg_class) GETSTRUCT(row))->relowner,
					.catalog = RelationRelationId,
					.cache = RELOID,
					.column = Anum_pg_class_relacl,
					.row = row};
}

Datum
timeid_set_table_privileges(PG_FUNCTION_ARGS)
{
	Holder holder = table_holder(fcinfo);

	set_privileges(&holder, fcinfo);
	PG_RETURN_VOID();
}

Datum
timeid_set_column_privileges(PG_FUNCTION_ARGS)
{
	Holder holder = table_holder(fcinfo);
	const char *name = PG_ARGISNULL(1) ? "" : NameStr(*PG_GETARG_NAME(1));

	holder.row = SearchSysCacheCopyAttName(holder.object.objectId, name);
	if (!HeapTupleIsValid(holder.row))
		ereport(ERROR,
				(errcode(ERRCODE_UNDEFINED_COLUMN), errmsg("column \"%s\" does not exist", name)));
	holder.object.objectSubId = ((Form_pg_attribute) GETSTRUCT(holder.row))->attnum;
	holder.catalog = AttributeRelationId;
	holder.cache = ATTNAME;
	holder.column = Anum_pg_attribute_attacl;
	set_privileges(&holder, fcinfo);
	PG_RETURN_VOID();
}

Datum
timeid_set_routine_privileges(PG_FUNCTION_ARGS)
{
	Oid routine = PG_ARGISNULL(0) ? InvalidOid : PG_GETARG_OID(0);
	Holder holder = {.object = {ProcedureRelationId, routine, 0},
					 .catalog = ProcedureRelationId,
					 .cache = PROCOID,
					 .column = Anum_pg_proc_proacl,
					 .row = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(routine))};

	if (!HeapTupleIsValid(holder.row))
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_FUNCTION),
						errmsg("function with OID %u does not exist", routine)));
	holder.owner = ((Form_pg_proc) GETSTRUCT(holder.row))->proowner;
	if (!has_privs_of_role(GetUserId(), holder.owner))
		aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_ROUTINE, get_func_name(routine));
	set_privileges(&holder, fcinfo);
	PG_RETURN_VOID();
}
