#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_class.h"
#include "commands/sequence.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lock.h"
#include "storage/proc.h"
#include "utils/builtins.h"
#include "utils/rel.h"

#include "pg/snowflake/fence_sequence.h"
#include "pg/support/compat_storage.h"
#include "pg/support/members.h"

void
report_tampering(const char *what, const char *hint)
{
	ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("the Snowflake fence %s", what),
					errdetail("Ids could repeat after a crash."), errhint("%s", hint)));
}

/* From its one page, to get the value and the LSN that go together. */
static void
read_page(FenceSequence *sequence, Relation relation)
{
	Buffer buffer = ReadBuffer(relation, 0);
	Page page = BufferGetPage(buffer);
	HeapTupleData row;
	FormData_pg_sequence_data data;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	row.t_data = (HeapTupleHeader) PageGetItem(page, PageGetItemId(page, FirstOffsetNumber));
	data.last_value = ((Form_pg_sequence_data) GETSTRUCT(&row))->last_value;
	data.is_called = ((Form_pg_sequence_data) GETSTRUCT(&row))->is_called;
	sequence->page =
		(PageVersion){buffer, GetBufferDescriptor(buffer - 1)->tag, BufferGetLSNAtomic(buffer)};
	UnlockReleaseBuffer(buffer);

	/* A sequence that was never set has no last value. Our script sets it. */
	sequence->value = data.is_called ? data.last_value : 0;
	sequence->was_restarted = !data.is_called;
}

/* The buffer is not pinned, so the page may have left it, to be written in another. */
bool
is_page_unchanged(const PageVersion *page)
{
	return PageGetLSN(BufferGetPage(page->buffer)) == page->lsn &&
		   memcmp(&GetBufferDescriptor(page->buffer - 1)->tag, &page->tag, sizeof(BufferTag)) == 0;
}

int64
peek_at_fence_sequence(void)
{
	Relation relation = open_member_relation("snowflake_fence", RELKIND_SEQUENCE);
	FenceSequence sequence;

	read_page(&sequence, relation);
	relation_close(relation, NoLock);
	return sequence.value;
}

FenceSequence
open_fence_sequence(void)
{
	Relation relation = open_member_relation("snowflake_fence", RELKIND_SEQUENCE);
	FenceSequence sequence = {.relid = RelationGetRelid(relation),
							  .owner = relation->rd_rel->relowner,
							  .file = relation->rd_rel->relfilenode};

	if (relation->rd_rel->relpersistence != RELPERSISTENCE_PERMANENT)
		report_tampering("is unlogged", "Run ALTER SEQUENCE ... SET LOGGED on snowflake_fence.");
	if (has_uncommitted_storage(relation))
		report_tampering("was altered in this transaction", "Commit or roll back first.");
	read_page(&sequence, relation);
	relation_close(relation, NoLock);
	return sequence;
}

static LOCKTAG
lock_tag(const FenceSequence *sequence)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, RelationRelationId, sequence->relid, 0);
	return tag;
}

/* The sequence is open already, so nobody waits for a DROP EXTENSION while holding this lock. */
bool
lock_fence_sequence(FenceSequence *sequence, bool wait)
{
	LOCKTAG tag = lock_tag(sequence);
	int users_timeout = LockTimeout;
	volatile LockAcquireResult result = LOCKACQUIRE_NOT_AVAIL;
	Relation relation;

	/* The wait is for the disk, like a commit's, and not for another transaction. */
	LockTimeout = 0;
	PG_TRY();
	{
		result = LockAcquire(&tag, ExclusiveLock, false, !wait);
	}
	PG_FINALLY();
	{
		LockTimeout = users_timeout;
	}
	PG_END_TRY();
	if (result == LOCKACQUIRE_NOT_AVAIL)
		return false;

	relation = relation_open(sequence->relid, NoLock);
	read_page(sequence, relation);
	relation_close(relation, NoLock);
	return true;
}

void
unlock_fence_sequence(const FenceSequence *sequence)
{
	LOCKTAG tag = lock_tag(sequence);

	LockRelease(&tag, ExclusiveLock, false);
}

XLogRecPtr
write_fence_sequence(const FenceSequence *sequence, int64 value)
{
	Oid user;
	int security_context;
	bool is_read_only = XactReadOnly;

	/*
	 * Callers need no privilege on the sequence, and the horizon works in a read-only transaction.
	 * After an error, the abort restores both.
	 */
	GetUserIdAndSecContext(&user, &security_context);
	SetUserIdAndSecContext(sequence->owner, security_context | SECURITY_LOCAL_USERID_CHANGE);
	XactReadOnly = false;
	DirectFunctionCall2(setval_oid, ObjectIdGetDatum(sequence->relid), Int64GetDatum(value));
	XactReadOnly = is_read_only;
	SetUserIdAndSecContext(user, security_context);
	return XactLastRecEnd;
}
