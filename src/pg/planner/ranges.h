/* Builds the ranges of keys that belong to ranges of time. */
#ifndef TIMEID_PG_PLANNER_RANGES_H
#define TIMEID_PG_PLANNER_RANGES_H

#include "pg/planner/keys.h"

/*
 * Includes the key of every row that passes some conditions, and perhaps more. Each bound is an
 * expression of the key's type; one that is NULL lets no row pass. An upper bound is exclusive for
 * a uuid, so that it reaches into no further partition. It is inclusive for a bigint, which has no
 * value above the last Snowflake.
 */
typedef struct KeyRange
{
	List *lower;
	List *upper;
	bool has_time; /* the conditions let no key without a time pass */
} KeyRange;

/* By `key <strategy> value`. */
extern void narrow_by_key(const TimeKey *key, KeyRange *range, int strategy, Expr *value);

/*
 * The same for the key's time, and for its date in `zone` (NULL for the session's). These return
 * false if they could not, as when the user may not call our internal functions.
 */
extern bool narrow_by_time(const TimeKey *key, KeyRange *range, int strategy, Expr *value);
extern bool narrow_by_date(const TimeKey *key, KeyRange *range, int strategy, Expr *value,
						   Expr *zone);

/* By `(the key's time, key) <strategy> (time, value)`, which is no equality. */
extern bool narrow_by_cursor(const TimeKey *key, KeyRange *range, int strategy, Expr *time,
							 Expr *value);

extern bool narrow_by_tstzrange(const TimeKey *key, KeyRange *range, Expr *times);

/* Narrows it to what encloses the `count` alternatives, if they all have a time. */
extern void narrow_by_either(const TimeKey *key, KeyRange *range, const KeyRange *alternatives,
							 int count);

/* Gives a bigint's range a lower bound, if it has only an upper one. */
extern void exclude_negative_keys(const TimeKey *key, KeyRange *range);

extern void intersect_ranges(KeyRange *range, const KeyRange *other);

/* RestrictInfos that compare the key with each bound, and stand where `origin` does. */
extern List *range_clauses(const TimeKey *key, const KeyRange *range, const RestrictInfo *origin);

#endif
