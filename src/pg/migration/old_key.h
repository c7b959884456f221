/* A key as it was before the migration, whichever column it is read from. */
#ifndef TIMEID_PG_MIGRATION_OLD_KEY_H
#define TIMEID_PG_MIGRATION_OLD_KEY_H

typedef struct OldKey
{
	Datum value; /* of the lookup type */
	text *text;  /* equal just if the values are */
} OldKey;

/* All types here are those under any domains. */

/* Holds and compares the values of such a key and of every link to it; else InvalidOid. */
extern Oid lookup_type(Oid key_type);

extern bool is_text_type(Oid type);

extern bool can_link(Oid type, Oid key_type);

/* `type` is one that can link, or any key's text. */
extern OldKey old_key(Datum value, Oid type, Oid key_type);

extern Datum widened(Datum value, Oid type);

#endif
