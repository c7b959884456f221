#include "postgres.h"

#include "access/relation.h"
#include "access/tableam.h"
#include "executor/executor.h"

#include "pg/rewrite/compare.h"
#include "pg/rewrite/mapping.h"
#include "pg/rewrite/row_image.h"
#include "pg/support/relations.h"

/* Of some rows, in any order. */
typedef struct Digest
{
	uint64 count;
	uint64 sum;
} Digest;

/* Reads the source if `copy` is NULL. Each row is added to the digest of the copy it belongs in. */
static void
digest_rows(Mapping *mapping, Copy *copy, Snapshot snapshot, Digest *digests)
{
	MemoryContext caller = MemoryContextSwitchTo(mapping->context);
	SysScanDesc scan = systable_beginscan(copy == NULL ? mapping->source : copy->table, InvalidOid,
										  false, snapshot, 0, NULL);

	while (HeapTupleIsValid(systable_getnext(scan)))
	{
		Digest *digest;

		next_row(mapping);
		slot_getallattrs(scan->slot);
		digest = &digests[(copy == NULL ? map_row(mapping, scan->slot, TO_COMPARE) : copy)->place];
		digest->count++;
		digest->sum += hash_row(copy == NULL ? mapping->row : scan->slot);
	}
	MemoryContextSwitchTo(caller);
	systable_endscan(scan);
}

bool
matches_copies(const RewritePlan *plan, const CopiedTable *copied, Snapshot snapshot)
{
	Relation source = open_own_table(copied->source, AccessShareLock);
	int count = list_length(copied->copies);
	Digest *wanted = palloc0(count * sizeof(Digest));
	Digest *found = palloc0(count * sizeof(Digest));
	Mapping *mapping = begin_mapping(plan, copied, source, snapshot);

	digest_rows(mapping, NULL, snapshot, wanted);
	for (int place = 0; place < count; place++)
		digest_rows(mapping, open_copy(mapping, place), snapshot, found);
	end_mapping(mapping);
	relation_close(source, AccessShareLock);
	return memcmp(wanted, found, count * sizeof(Digest)) == 0;
}
