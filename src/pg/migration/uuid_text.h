/* A UUID in a text column: with or without its dashes, in either case, and padded with spaces. */
#ifndef TIMEID_PG_MIGRATION_UUID_TEXT_H
#define TIMEID_PG_MIGRATION_UUID_TEXT_H

#define UUID_TEXT_LENGTH 36

/* 0 for any other text. */
extern Datum uuid_in_text(Datum spelled);

/* Another UUID, written the same way as that text's. */
extern Datum spelled_like(Datum spelled, Datum uuid);

#endif
