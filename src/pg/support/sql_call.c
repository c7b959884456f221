#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/catcache.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "pg/support/sql_call.h"
#include "pg/support/subtransaction.h"

#define MAX_ARGUMENTS 8

static Oid
function_named(const char *name, int count)
{
	Oid schema = get_namespace_oid("_timeid", false);
	CatCList *candidates = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
	Oid found = InvalidOid;

	for (int i = 0; i < candidates->n_members; i++)
	{
		Form_pg_proc function = (Form_pg_proc) GETSTRUCT(&candidates->members[i]->tuple);

		if (function->pronamespace == schema && function->pronargs == count)
			found = function->oid;
	}
	ReleaseSysCacheList(candidates);
	if (!OidIsValid(found))
		elog(ERROR, "function _timeid.%s does not exist", name);
	return found;
}

Datum
call_sql_function(const char *name, int count, const NullableDatum *arguments)
{
	LOCAL_FCINFO(call, MAX_ARGUMENTS);
	FmgrInfo function;
	Datum result;

	Assert(count <= MAX_ARGUMENTS);
	fmgr_info(function_named(name, count), &function);
	InitFunctionCallInfoData(*call, &function, count, InvalidOid, NULL, NULL);
	for (int i = 0; i < count; i++)
		call->args[i] = arguments[i];

	CommandCounterIncrement();
	PushActiveSnapshot(GetTransactionSnapshot());
	result = FunctionCallInvoke(call);
	/* PL/pgSQL returns an expanded value, which the next function to be given it would free. */
	if (!call->isnull && get_typlen(get_func_rettype(function.fn_oid)) == -1)
		result = PointerGetDatum(PG_DETOAST_DATUM(result));
	PopActiveSnapshot();
	CommandCounterIncrement();
	return call->isnull ? (Datum) 0 : result;
}

Datum
call_sql_on_values(const char *name, int count, const Datum *values)
{
	NullableDatum arguments[MAX_ARGUMENTS];

	for (int i = 0; i < count; i++)
		arguments[i] = (NullableDatum){values[i], false};
	return call_sql_function(name, count, arguments);
}

Datum
field_of(Datum row, const char *name)
{
	bool is_null;
	Datum value = GetAttributeByName(DatumGetHeapTupleHeader(row), name, &is_null);

	return is_null ? (Datum) 0 : value;
}

List *
elements_of(Datum array)
{
	ArrayIterator iterator = array_create_iterator(DatumGetArrayTypeP(array), 0, NULL);
	List *elements = NIL;
	Datum element;
	bool is_null;

	while (array_iterate(iterator, &element, &is_null))
		elements = lappend(elements, DatumGetPointer(element));
	return elements;
}

List *
oids_in(Datum array)
{
	ArrayIterator iterator = array_create_iterator(DatumGetArrayTypeP(array), 0, NULL);
	List *oids = NIL;
	Datum element;
	bool is_null;

	while (array_iterate(iterator, &element, &is_null))
		oids = lappend_oid(oids, is_null ? InvalidOid : DatumGetObjectId(element));
	return oids;
}

Datum
oid_array(const List *oids, Oid type)
{
	Datum *elements = palloc(list_length(oids) * sizeof(Datum));

	for (int i = 0; i < list_length(oids); i++)
		elements[i] = ObjectIdGetDatum(list_nth_oid(oids, i));
	return PointerGetDatum(
		construct_array(elements, list_length(oids), type, sizeof(Oid), true, TYPALIGN_INT));
}

Privileges
become_role(Oid role, const char *search_path)
{
	Privileges own;

	GetUserIdAndSecContext(&own.user, &own.security_context);
	SetUserIdAndSecContext(role, own.security_context | SECURITY_RESTRICTED_OPERATION);
	own.settings = NewGUCNestLevel();
	set_for_now("search_path", search_path);
	return own;
}

Privileges
become_superuser(void)
{
	Privileges own = become_role(BOOTSTRAP_SUPERUSERID, "pg_catalog, pg_temp");

	set_for_now("jit", "off");
	return own;
}

void
restore_privileges(Privileges own)
{
	AtEOXact_GUC(false, own.settings);
	SetUserIdAndSecContext(own.user, own.security_context);
}
