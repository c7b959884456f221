/* What differs between server versions. See also the other compat_*.h. */
#ifndef TIMEID_PG_SUPPORT_COMPAT_H
#define TIMEID_PG_SUPPORT_COMPAT_H

#include "access/genam.h"
#include "catalog/pg_class.h"
#include "nodes/execnodes.h"
#include "pgstat.h"
#include "storage/lwlock.h"
#include "utils/date.h"
#include "utils/guc.h"
#include "utils/relcache.h"
#if PG_VERSION_NUM >= 140000
#include "utils/wait_event.h"
#endif
#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#if PG_VERSION_NUM < 130000
#error "timeid needs PostgreSQL 13 or later"
#endif

#if PG_VERSION_NUM < 150000
#define MarkGUCPrefixReserved EmitWarningsOnPlaceholders
#endif

typedef struct config_generic SettingRecord;

extern SettingRecord *find_setting(const char *name);

/* Whether the role that gave the setting its value has GRANT SET on it. */
extern bool was_set_by_grantee(const SettingRecord *record);

extern bool may_execute(Oid role, Oid function);

/* Also while a library is being preloaded. */
extern int max_backends(void);

extern uint32 local_transaction_id(void);

/* The one that is written, or on a standby the one that is replayed. */
extern TimeLineID current_timeline(void);

/* One process initializes the lock, and each that uses it then registers the name. */
extern void init_named_lock(LWLock *lock, const char *name);
extern void register_lock_name(const LWLock *lock, const char *name);

/* These convert as the comparison operators do: what is out of range becomes infinite. */
extern TimestampTz timestamp_as_timestamptz(Timestamp timestamp);
extern TimestampTz date_as_timestamptz(DateADT date);

extern IndexScanDesc begin_index_scan(Relation table, Relation index, Snapshot snapshot,
									  int key_count);

/* The expression behind a column of PostgreSQL 18's grouping step; else NULL. */
extern Node *grouped_expression(const RangeTblEntry *entry, AttrNumber column);

#endif
