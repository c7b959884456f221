#include "postgres.h"

#include "miscadmin.h"
#include "port/atomics.h"
#include "storage/spin.h"

#include "pg/snowflake/reservations.h"
#include "pg/snowflake/shared.h"

typedef struct Reservations
{
	pg_atomic_uint64 last_flush_ms;
	slock_t mutex;
	SharedReservation by_database[61];
} Reservations;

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
		attached = attach_segment(&reservations_segment);
	return attached;
}

void
publish_reservation(SharedReservation reservation)
{
	Reservations *shared = shared_reservations();

	SpinLockAcquire(&shared->mutex);
	shared->by_database[reservation.database % lengthof(shared->by_database)] = reservation;
	SpinLockRelease(&shared->mutex);
}

SharedReservation
find_reservation(Oid file)
{
	Reservations *shared = shared_reservations();
	uint32 resets = core_state_resets(generator_state());
	SharedReservation found;

	SpinLockAcquire(&shared->mutex);
	found = shared->by_database[MyDatabaseId % lengthof(shared->by_database)];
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
