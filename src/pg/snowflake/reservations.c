#include "postgres.h"

#include "miscadmin.h"
#include "port/atomics.h"
#include "storage/spin.h"

#include "pg/snowflake/reservations.h"
#include "pg/snowflake/shared.h"

#define PLACES 61

typedef struct Reservations
{
	pg_atomic_uint64 last_flush_ms;
	slock_t mutex;
	SharedReservation by_database[PLACES];
} Reservations;

typedef struct Renewals
{
	pg_atomic_uint64 begun_at[PLACES];
} Renewals;

static Size
reservations_size(void)
{
	return sizeof(Reservations);
}

static void
init_reservations(void *memory)
{
	Reservations *shared = memset(memory, 0, sizeof(Reservations));

	pg_atomic_init_u64(&shared->last_flush_ms, 0);
	SpinLockInit(&shared->mutex);
}

const Segment reservations_segment = {"timeid fences v1", reservations_size, init_reservations};

static Reservations *
shared_reservations(void)
{
	static Reservations *attached = NULL;

	if (attached == NULL)
		attached = attach_shared(&reservations_segment);
	return attached;
}

void
publish_reservation(SharedReservation reservation)
{
	Reservations *shared = shared_reservations();

	SpinLockAcquire(&shared->mutex);
	shared->by_database[reservation.database % PLACES] = reservation;
	SpinLockRelease(&shared->mutex);
}

SharedReservation
find_reservation(Oid file)
{
	Reservations *shared = shared_reservations();
	uint32 resets = core_state_resets(generator_state());
	SharedReservation found;

	SpinLockAcquire(&shared->mutex);
	found = shared->by_database[MyDatabaseId % PLACES];
	SpinLockRelease(&shared->mutex);
	if (found.database == MyDatabaseId && found.file == file && found.resets == resets)
		return found;
	return (SharedReservation){MyDatabaseId, file, resets, NOTHING_RESERVED};
}

int64
last_flush_ms(void)
{
	return (int64) pg_atomic_read_u64(&shared_reservations()->last_flush_ms);
}

void
note_flush(int64 milliseconds)
{
	pg_atomic_write_u64(&shared_reservations()->last_flush_ms, milliseconds);
}

static Size
renewals_size(void)
{
	return sizeof(Renewals);
}

static void
init_renewals(void *memory)
{
	for (int i = 0; i < PLACES; i++)
		pg_atomic_init_u64(&((Renewals *) memory)->begun_at[i], 0);
}

const Segment renewals_segment = {"timeid renewals v1", renewals_size, init_renewals};

static pg_atomic_uint64 *
renewal_start(void)
{
	static Renewals *attached = NULL;

	if (attached == NULL)
		attached = attach_shared(&renewals_segment);
	return &attached->begun_at[MyDatabaseId % PLACES];
}

void
note_renewal_begun(int64 time)
{
	pg_atomic_write_u64(renewal_start(), time);
	/* A slow spell is forgotten by degrees, unless this renewal bears it out. */
	note_flush(last_flush_ms() * 7 / 8);
}

/* Only the time for which it is seen to be under way counts: after a pause, nobody has looked. */
void
note_renewal_pending(int64 time)
{
	int64 begun_at = (int64) pg_atomic_read_u64(renewal_start());

	if (begun_at != 0 && time - begun_at > last_flush_ms())
		note_flush(time - begun_at);
}
