/*
 * Finds the extension's own objects, in the schema _timeid. Never through the schema of its public
 * functions: an ordinary owner can rename that, and fill another with objects of the same names.
 */
#ifndef TIMEID_PG_SUPPORT_MEMBERS_H
#define TIMEID_PG_SUPPORT_MEMBERS_H

#include "fmgr.h"
#include "utils/relcache.h"

/* Opens it with RowExclusiveLock. */
extern Relation open_member_relation(const char *name, char relkind);

extern Oid find_internal_function(const char *name, int count, const Oid *types);

/* Raises an error unless the user is a superuser, or was granted the function that is being run. */
extern void require_grant(FunctionCallInfo fcinfo);

#endif
