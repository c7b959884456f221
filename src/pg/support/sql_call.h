/* Calls the extension's own SQL functions, and reads what they return. */
#ifndef TIMEID_PG_SUPPORT_SQL_CALL_H
#define TIMEID_PG_SUPPORT_SQL_CALL_H

#include "fmgr.h"
#include "nodes/pg_list.h"

/* The one function of _timeid with that name. It sees the present. A NULL comes back as 0. */
#define call_sql(name, ...)                                                                        \
	call_sql_on_values(name, lengthof(((Datum[]){__VA_ARGS__})), (Datum[]){__VA_ARGS__})

extern Datum call_sql_on_values(const char *name, int count, const Datum *values);

extern Datum call_sql_function(const char *name, int count, const NullableDatum *arguments);

/* Of a composite value; 0 for NULL. */
extern Datum field_of(Datum row, const char *name);

/* Of an array of a type that is passed by reference, as pointers. */
extern List *elements_of(Datum array);

extern List *oids_in(Datum array);

/* `type` is oid, or one like regclass. */
extern Datum oid_array(const List *oids, Oid type);

typedef struct Privileges
{
	Oid user;
	int security_context;
	int settings;
} Privileges;

extern Privileges become_role(Oid role, const char *search_path);

/* For a fixed statement on a plan's own tables. It sets a safe search_path too. */
extern Privileges become_superuser(void);

extern void restore_privileges(Privileges own);

#endif
