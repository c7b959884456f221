/* Gives tables the files of their copies, much as CLUSTER ends. */
#ifndef TIMEID_PG_REWRITE_STORAGE_H
#define TIMEID_PG_REWRITE_STORAGE_H

/* As TRUNCATE does, but unseen by triggers and subscribers. */
extern void give_empty_storage(Oid relid);

/* The table must be empty. It checks that the files will be read rightly. */
extern void take_storage(Oid table, Oid copy);

/* Empties a table, and returns a new one that has its files. The caller must drop that. */
extern Oid set_storage_aside(Oid table);

#endif
