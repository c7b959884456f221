#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "utils/timestamp.h"
#if PG_VERSION_NUM >= 170000
#include "storage/dsm_registry.h"
#endif

#include "pg/shared.h"

/*
 * The version is the layout's. Backends running libraries with different layouts do not share a
 * generator, so a release that changes it must require a restart.
 */
#define SHARED_STATE_NAME "timeid v1"

SharedState *attached_state = NULL;

static Size
shared_state_size(void)
{
	return offsetof(SharedState, lifetime) + core_lifetime_size();
}

static void
init_shared_state(void *memory)
{
	SharedState *state = memory;

	state->since = GetCurrentTimestamp();
	pg_atomic_init_u64(&state->sequence_overflows, 0);
	pg_atomic_init_u64(&state->clock_skew_errors, 0);
	pg_atomic_init_u32(&state->warned_of_default_worker, 0);
	core_lifetime_init((TimeidLifetime *) state->lifetime);
}

#if PG_VERSION_NUM >= 170000

void
request_shared_state(void)
{
	/* A named segment needs no reservation. */
}

SharedState *
attach_shared_state(void)
{
	bool found;

	return GetNamedDSMSegment(SHARED_STATE_NAME, shared_state_size(), init_shared_state, &found);
}

#else

#if PG_VERSION_NUM >= 150000
static shmem_request_hook_type next_shmem_request_hook = NULL;

static void
request_space(void)
{
	if (next_shmem_request_hook != NULL)
		next_shmem_request_hook();
	RequestAddinShmemSpace(shared_state_size());
}
#endif

/* Only a preloaded library can reserve space. Any other fits in the 100 kB left for the purpose. */
void
request_shared_state(void)
{
	if (!process_shared_preload_libraries_in_progress)
		return;
#if PG_VERSION_NUM >= 150000
	next_shmem_request_hook = shmem_request_hook;
	shmem_request_hook = request_space;
#else
	RequestAddinShmemSpace(shared_state_size());
#endif
}

SharedState *
attach_shared_state(void)
{
	SharedState *state;
	bool found;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	state = ShmemInitStruct(SHARED_STATE_NAME, shared_state_size(), &found);
	if (!found)
		init_shared_state(state);
	LWLockRelease(AddinShmemInitLock);
	return state;
}

#endif
