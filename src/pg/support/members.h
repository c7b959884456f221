/*
 * Finds the extension's own objects, for the SQL function `caller`. Never through the name of that
 * function's schema: an ordinary owner can rename it, and fill another with objects of the same
 * names.
 */
#ifndef TIMEID_PG_SUPPORT_MEMBERS_H
#define TIMEID_PG_SUPPORT_MEMBERS_H

#include "fmgr.h"
#include "utils/relcache.h"

/* Opens it with RowExclusiveLock. */
extern Relation open_member_relation(Oid caller, const char *name, char relkind);

/* Only for callers that the SQL of 0.1.0 cannot reach. */
extern Oid find_internal_function(const char *name, int count, const Oid *types);

/* InvalidOid if it is newer than the database's version of the extension. */
extern Oid try_find_internal_function(const char *name, int count, const Oid *types);

/* False until a database on 0.1.0 is updated. */
extern bool is_in_private_schema(Relation member);

/* Raises an error unless the user is a superuser, or was granted the function `caller`. */
extern void require_grant(Oid caller);

/*
 * Defines the entry point name_0_2, which is `name` after require_grant(). Under the SQL of 0.1.0
 * the catalog guards `name` itself. That release's library lacks the new symbol, so a connection
 * that still holds it cannot run the function unguarded.
 */
#define GUARDED_ENTRY_POINT(name)                                                                  \
	PG_FUNCTION_INFO_V1(name);                                                                     \
	PG_FUNCTION_INFO_V1(name##_0_2);                                                               \
	Datum name##_0_2(PG_FUNCTION_ARGS)                                                             \
	{                                                                                              \
		require_grant(fcinfo->flinfo->fn_oid);                                                     \
		return name(fcinfo);                                                                       \
	}                                                                                              \
	extern int no_such_variable

#endif
