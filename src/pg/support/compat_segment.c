#include "postgres.h"

#include "miscadmin.h"
#include "storage/dsm.h"
#include "storage/fd.h"
#include "storage/ipc.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#if PG_VERSION_NUM >= 170000
#include "storage/dsm_registry.h"
#endif

#include "pg/support/compat_segment.h"

#if PG_VERSION_NUM >= 170000

void
reserve_segments(const Segment *const *segments)
{
	/* A named segment needs no reservation. */
}

#if PG_VERSION_NUM >= 190000
static void
init_segment(void *memory, void *segment)
{
	((const Segment *) segment)->init(memory);
}
#endif

void *
attach_segment(const Segment *segment)
{
	bool found;

#if PG_VERSION_NUM >= 190000
	return GetNamedDSMSegment(segment->name, segment->size(), init_segment, &found,
							  (void *) segment);
#else
	return GetNamedDSMSegment(segment->name, segment->size(), segment->init, &found);
#endif
}

#else

typedef struct DynamicSegment
{
	char name[SHMEM_INDEX_KEYSIZE];
	uint64 memory[FLEXIBLE_ARRAY_MEMBER];
} DynamicSegment;

static const Segment *const *reserved = NULL;
static shmem_startup_hook_type next_startup_hook = NULL;
#if PG_VERSION_NUM >= 150000
static shmem_request_hook_type next_request_hook = NULL;
#endif

static void
request_space(void)
{
#if PG_VERSION_NUM >= 150000
	if (next_request_hook != NULL)
		next_request_hook();
#endif
	for (int i = 0; reserved[i] != NULL; i++)
		RequestAddinShmemSpace(reserved[i]->size());
}

/* At once, because the lock table grows into any space that is only requested. */
static void
take_space(void)
{
	if (next_startup_hook != NULL)
		next_startup_hook();
	for (int i = 0; reserved[i] != NULL; i++)
		attach_segment(reserved[i]);
}

void
reserve_segments(const Segment *const *segments)
{
	if (!process_shared_preload_libraries_in_progress)
		return;
	reserved = segments;
	next_startup_hook = shmem_startup_hook;
	shmem_startup_hook = take_space;
#if PG_VERSION_NUM >= 150000
	next_request_hook = shmem_request_hook;
	shmem_request_hook = request_space;
#else
	request_space();
#endif
}

/* NULL if the spare space is gone. It never comes back, so all backends get the same answer. */
static void *
attach_in_main_memory(const Segment *segment)
{
	MemoryContext context = CurrentMemoryContext;
	uint32 holdoffs = InterruptHoldoffCount;
	void *volatile memory = NULL;
	bool found = true;

	/* Needs no subtransaction: ShmemInitStruct undoes its work before it reports a lack of room. */
	PG_TRY();
	{
		memory = ShmemInitStruct(segment->name, segment->size(), &found);
	}
	PG_CATCH();
	{
		if (geterrcode() != ERRCODE_OUT_OF_MEMORY || !IsUnderPostmaster)
			PG_RE_THROW();
		MemoryContextSwitchTo(context);
		FlushErrorState();
		InterruptHoldoffCount = holdoffs;
	}
	PG_END_TRY();

	if (memory != NULL && !found)
		segment->init(memory);
	return memory;
}

static void
report_file_error(const char *path)
{
	ereport(ERROR, (errcode_for_file_access(), errmsg("could not access file \"%s\": %m", path)));
}

/* The file outlives a restart, after which its handle names no segment, or someone else's. */
static dsm_segment *
find_published(const char *path, const char *name)
{
	FILE *file = AllocateFile(path, PG_BINARY_R);
	dsm_segment *dsm = NULL;
	dsm_handle handle;

	if (file == NULL && errno == ENOENT)
		return NULL;
	if (file == NULL)
		report_file_error(path);
	if (fread(&handle, sizeof(handle), 1, file) == 1 && dsm_find_mapping(handle) == NULL)
		dsm = dsm_attach(handle);
	if (ferror(file) || FreeFile(file) != 0)
		report_file_error(path);

	if (dsm == NULL || strncmp(dsm_segment_address(dsm), name, SHMEM_INDEX_KEYSIZE) == 0)
		return dsm;
	dsm_detach(dsm);
	return NULL;
}

static dsm_segment *
create_and_publish(const char *path, const Segment *segment)
{
	dsm_segment *dsm = dsm_create(sizeof(DynamicSegment) + segment->size(), 0);
	DynamicSegment *contents = dsm_segment_address(dsm);
	dsm_handle handle = dsm_segment_handle(dsm);
	FILE *file = AllocateFile(path, PG_BINARY_W);

	if (file == NULL || fwrite(&handle, sizeof(handle), 1, file) != 1 || FreeFile(file) != 0)
		report_file_error(path);
	strlcpy(contents->name, segment->name, sizeof(contents->name));
	segment->init(contents->memory);
	dsm_pin_segment(dsm);
	return dsm;
}

/* With no shared memory left to hold the handle, a file holds it. Backups leave its folder out. */
static void *
attach_in_dynamic_memory(const Segment *segment)
{
	char *path = psprintf("%s/%s", PG_DYNSHMEM_DIR, segment->name);
	dsm_segment *dsm = find_published(path, segment->name);

	if (dsm == NULL)
		dsm = create_and_publish(path, segment);
	dsm_pin_mapping(dsm);
	return ((DynamicSegment *) dsm_segment_address(dsm))->memory;
}

void *
attach_segment(const Segment *segment)
{
	void *memory;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	memory = attach_in_main_memory(segment);
	if (memory == NULL)
		memory = attach_in_dynamic_memory(segment);
	LWLockRelease(AddinShmemInitLock);
	return memory;
}

#endif
