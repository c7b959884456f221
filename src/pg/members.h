/*
 * Finds the extension's own objects, beside the SQL function `caller`. Never by the schema's name:
 * an ordinary owner can rename that schema, and fill another with stand-ins.
 */
#ifndef TIMEID_PG_MEMBERS_H
#define TIMEID_PG_MEMBERS_H

/* Also takes RowExclusiveLock, until the transaction ends. */
extern Oid lock_member_relation(Oid caller, const char *name);

/* One without arguments. */
extern Oid find_member_function(Oid caller, const char *name);

#endif
