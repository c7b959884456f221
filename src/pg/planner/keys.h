/* Finds the columns whose time a query asks for, and knows our functions in expressions. */
#ifndef TIMEID_PG_PLANNER_KEYS_H
#define TIMEID_PG_PLANNER_KEYS_H

#include "nodes/pathnodes.h"
#include "utils/relcache.h"

typedef struct TimeKey
{
	PlannerInfo *root;
	RelOptInfo *rel;
	AttrNumber attnum;
	Oid type;                /* uuid or bigint, also where the column is of a domain */
	Expr *column;            /* as that type */
	Oid time_function;       /* extract_timestamp(), if it was seen and key ranges are on */
	Oid created_in_function; /* id_created_in(), if it was seen */
	bool is_guarded;         /* another condition may keep a row from the one that is read */
} TimeKey;

/* `where` is an expression, or a list of expressions or RestrictInfos. */
extern List *find_keys(PlannerInfo *root, RelOptInfo *rel, Node *where);

/* Those in the relation's conditions and joins, and in the order that the query wants. */
extern List *find_relation_keys(PlannerInfo *root, RelOptInfo *rel);

extern bool is_key(const TimeKey *key, Node *node);

/* Whether it is extract_timestamp(key). */
extern bool is_time(const TimeKey *key, Node *node);

/* Whether it is id_created_in(key, ...). */
extern bool is_created_in(const TimeKey *key, Node *node);

/* Whether it contains either. */
extern bool mentions_time(const TimeKey *key, Node *node);

/* Whether it is `extract_timestamp(key) IS NOT NULL` or is_uuidv7(key). */
extern bool requires_time(const TimeKey *key, Node *node);

/* The planner holds its lock already: close it with NoLock. */
extern Relation open_key_table(const TimeKey *key);

/* Of a partition, or of an arm of a UNION ALL. */
extern RelOptInfo *parent_of(PlannerInfo *root, const RelOptInfo *rel);

extern RestrictInfo *copy_restrictinfo(const RestrictInfo *info);

extern Oid btree_family(Oid type);

/* Where a btree has the key in its usual order, from 0; else -1. */
extern int place_in_index(const TimeKey *key, const IndexOptInfo *index);

#endif
