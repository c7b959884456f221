/* Which of several ranges a key lies in. */
#ifndef TIMEID_PG_REWRITE_BOUNDS_H
#define TIMEID_PG_REWRITE_BOUNDS_H

#define NO_RANGE (-1)

/* `bounds` is from _timeid.packed_bounds(), and `type` is uuid or bigint. Counts from 0. */
extern int range_of_key(const bytea *bounds, Datum key, Oid type);

#endif
