#include "postgres.h"

#include "access/xlog.h"
#if PG_VERSION_NUM >= 150000
#include "access/xlogrecovery.h"
#endif

#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "postmaster/autovacuum.h"
#include "replication/walsender.h"
#include "storage/proc.h"
#include "utils/acl.h"
#include "utils/guc_tables.h"
#include "utils/timestamp.h"
#if PG_VERSION_NUM >= 190000
#include "nodes/miscnodes.h"
#endif

#include "pg/support/compat.h"

SettingRecord *
find_setting(const char *name)
{
#if PG_VERSION_NUM >= 160000
	return find_option(name, false, false, ERROR);
#else
	SettingRecord **records = get_guc_variables();

	for (int i = 0; i < GetNumConfigOptions(); i++)
	{
		if (pg_strcasecmp(records[i]->name, name) == 0)
			return records[i];
	}
	elog(ERROR, "setting \"%s\" is not defined", name);
#endif
}

bool
was_set_by_grantee(const SettingRecord *record)
{
#if PG_VERSION_NUM >= 150000
	return pg_parameter_aclcheck(record->name, record->srole, ACL_SET) == ACLCHECK_OK;
#else
	return false;
#endif
}

bool
may_execute(Oid role, Oid function)
{
#if PG_VERSION_NUM >= 160000
	return object_aclcheck(ProcedureRelationId, function, role, ACL_EXECUTE) == ACLCHECK_OK;
#else
	return pg_proc_aclcheck(function, role, ACL_EXECUTE) == ACLCHECK_OK;
#endif
}

int
max_backends(void)
{
#if PG_VERSION_NUM >= 150000
	return MaxBackends;
#else
	return MaxConnections + autovacuum_max_workers + 1 + max_worker_processes + max_wal_senders;
#endif
}

TimeLineID
current_timeline(void)
{
	TimeLineID timeline;

	if (RecoveryInProgress())
	{
		GetXLogReplayRecPtr(&timeline);
		return timeline;
	}
#if PG_VERSION_NUM >= 150000
	return GetWALInsertionTimeLine();
#else
	return ThisTimeLineID;
#endif
}

uint32
local_transaction_id(void)
{
#if PG_VERSION_NUM >= 170000
	return MyProc->vxid.lxid;
#else
	return MyProc->lxid;
#endif
}

void
init_named_lock(LWLock *lock, const char *name)
{
#if PG_VERSION_NUM >= 190000
	LWLockInitialize(lock, LWLockNewTrancheId(name));
#else
	LWLockInitialize(lock, LWLockNewTrancheId());
#endif
}

void
register_lock_name(const LWLock *lock, const char *name)
{
#if PG_VERSION_NUM < 190000
	LWLockRegisterTranche(lock->tranche, name);
#endif
}

#if PG_VERSION_NUM >= 190000

TimestampTz
timestamp_as_timestamptz(Timestamp timestamp)
{
	ErrorSaveContext ignored = {.type = T_ErrorSaveContext};

	return timestamp2timestamptz_safe(timestamp, (Node *) &ignored);
}

TimestampTz
date_as_timestamptz(DateADT date)
{
	ErrorSaveContext ignored = {.type = T_ErrorSaveContext};

	return date2timestamptz_safe(date, (Node *) &ignored);
}

#else

static TimestampTz
infinite_on_overflow(TimestampTz time, int overflow)
{
	if (overflow == 0)
		return time;
	return overflow > 0 ? DT_NOEND : DT_NOBEGIN;
}

TimestampTz
timestamp_as_timestamptz(Timestamp timestamp)
{
	int overflow = 0;
	TimestampTz time = timestamp2timestamptz_opt_overflow(timestamp, &overflow);

	return infinite_on_overflow(time, overflow);
}

TimestampTz
date_as_timestamptz(DateADT date)
{
	int overflow = 0;
	TimestampTz time = date2timestamptz_opt_overflow(date, &overflow);

	return infinite_on_overflow(time, overflow);
}

#endif

IndexScanDesc
begin_index_scan(Relation table, Relation index, Snapshot snapshot, int key_count)
{
#if PG_VERSION_NUM >= 190000
	return index_beginscan(table, index, snapshot, NULL, key_count, 0, 0);
#elif PG_VERSION_NUM >= 180000
	return index_beginscan(table, index, snapshot, NULL, key_count, 0);
#else
	return index_beginscan(table, index, snapshot, key_count, 0);
#endif
}

Node *
grouped_expression(const RangeTblEntry *entry, AttrNumber column)
{
#if PG_VERSION_NUM >= 180000
	if (entry->rtekind == RTE_GROUP)
		return list_nth(entry->groupexprs, column - 1);
#endif
	return NULL;
}
