/* Empty tables whose rows and indexes are laid out as another's. They fire no event trigger. */
#ifndef TIMEID_PG_REWRITE_COPIES_H
#define TIMEID_PG_REWRITE_COPIES_H

#include "utils/relcache.h"

typedef struct Layout Layout;

/* The result refers to nothing of the table's own, so it outlives a rollback that removes that. */
extern Layout *layout_of(Oid relid);

extern Oid create_copy(Oid schema, const char *name, const Layout *layout);

/* The index by which a row is found: a key of the table, or else one on hash_row(). */
extern Oid key_index_of(Relation table);

#endif
