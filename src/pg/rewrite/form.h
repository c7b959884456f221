/* Whether one relation's files would be read rightly as another's. */
#ifndef TIMEID_PG_REWRITE_FORM_H
#define TIMEID_PG_REWRITE_FORM_H

#include "utils/relcache.h"

extern bool has_same_row_form(Relation table, Relation copy);

/* For indexes on two tables that have the same row form. */
extern bool has_same_index_form(Relation index, Relation copy);

/* An index names its table's row type wherever it takes a whole row. */
extern void set_whole_row_type(Node *tree, Oid type);

#endif
