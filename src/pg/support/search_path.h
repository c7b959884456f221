/* The functions in a table's own indexes may count on the connection's default search_path. */
#ifndef TIMEID_PG_SUPPORT_SEARCH_PATH_H
#define TIMEID_PG_SUPPORT_SEARCH_PATH_H

/* AtEOXact_GUC() takes the result, and puts the path back. */
extern int use_default_search_path(void);

#endif
