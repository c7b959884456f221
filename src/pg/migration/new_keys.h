/* The UUID that an old key becomes. */
#ifndef TIMEID_PG_MIGRATION_NEW_KEYS_H
#define TIMEID_PG_MIGRATION_NEW_KEYS_H

#include "pg/migration/key_times.h"

/* From the text of a UUID or a ULID. */
extern Datum parsed_key(Datum value, Oid type);

extern Datum new_key_of_row(KeyTimes *keys, const TupleTableSlot *row);

/* False if there has been no row with that key. */
extern bool find_new_key(KeyTimes *keys, const OldKey *key, Datum *new_key);

/* What a link becomes that leads to no row. It is no derived key, and differs for each old one. */
extern Datum dangling_link(const OldKey *key, Oid key_type);

extern raises void report_missing_key(const KeyTimes *keys, const OldKey *key, Relation table,
									  AttrNumber link);

#endif
