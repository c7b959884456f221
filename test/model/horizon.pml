/*
 * snowflake_horizon() beside writers, prepared transactions, crashes and any clock. It follows
 * src/pg/snowflake/{horizon,holders,generator}.c. The claim and the fence, which fence.pml checks,
 * are single steps here, and an id is just its millisecond.
 *
 * The promise: a row that commits with an id below a horizon is in that reader's snapshot.
 * Each BUG_ macro takes one part out; test_model.py wants every one caught.
 */

#define WRITERS 2		/* each runs one transaction */
#define LAST_MS 3
#define NONE 255

#define MAX(a, b) ((a) > (b) -> (a) : (b))
#define MIN(a, b) ((a) < (b) -> (a) : (b))
#define BIT(w) (1 << (w))

/* Shared memory. Ids start at 1, so that 0 can mean none. */
byte floor_ms = 1, last_used;
byte slot[WRITERS] = NONE, history[WRITERS] = NONE, listed[WRITERS] = NONE;
byte forgotten = NONE;
bool is_recovered;
byte committed_unrecovered;	/* by the time that the locks were read */

/* On disk. */
byte reserved = 1;
byte row[WRITERS], prepared_lock[WRITERS] = NONE;
byte committed;

byte lifetime;

/* What the reader was told. */
byte snapshot, horizon;

inline read_clock() {
	select (now : 1 .. LAST_MS)
}

inline check_promise() {
	for (w : 0 .. WRITERS - 1) {
		misses_no_row = !(committed & BIT(w)) || row[w] >= horizon || snapshot & BIT(w);
		assert(misses_no_row)
	}
	w = 0
}

active [WRITERS] proctype writer() {
	byte now, time, born, w;
	bool misses_no_row = true;

	born = lifetime;
	{
		skip;
claiming:
		atomic { time = floor_ms; read_clock(); time = MAX(time, now); now = 0 }
		last_used = MAX(last_used, time);
#ifndef BUG_NO_SLOT
		slot[_pid] = time;
#endif
#ifndef BUG_NO_SECOND_LOOK
		if
		:: floor_ms > time -> slot[_pid] = NONE; goto claiming
		:: else
		fi;
#endif
		atomic { reserved = MAX(reserved, time + 1); row[_pid] = time }

		if
		:: atomic { committed = committed | BIT(_pid); check_promise() }
#ifdef BUG_SLOT_CLEARED_FIRST
			slot[_pid] = NONE;
#endif
#ifndef BUG_NO_HISTORY
			history[_pid] = time;
#endif
		:: listed[_pid] = time;
			prepared_lock[_pid] = time
		:: skip		/* a rollback */
		fi;
		slot[_pid] = NONE
	} unless { born != lifetime }

	/* COMMIT PREPARED, by a backend that knows nothing of us. */
	if
	:: atomic {
			prepared_lock[_pid] != NONE ->
			committed = committed | BIT(_pid);
			prepared_lock[_pid] = NONE;
			check_promise()
		}
	:: else
	fi
}

active proctype reader() {
	byte now, born, w, seen, limit, wanted;
	bool misses_no_row = true;

	atomic { born = lifetime; seen = committed }
	{
		wanted = last_used + 1;
#ifdef BUG_PAST_THE_FENCE
		limit = NONE;
#else
		limit = reserved;
#endif
#ifdef BUG_NO_FLOOR
		limit = MIN(limit, wanted);
#else
		atomic { read_clock(); wanted = MIN(MIN(wanted, now), limit); now = 0; floor_ms = MAX(floor_ms, wanted) }
		limit = MIN(limit, floor_ms);
#endif
		for (w : 0 .. WRITERS - 1) { limit = MIN(limit, slot[w]) }

		atomic {
			for (w : 0 .. WRITERS - 1) {
#ifndef BUG_NO_RECOVERY
				listed[w] = (is_recovered -> listed[w] : MIN(listed[w], prepared_lock[w]));
#endif
				limit = (seen & BIT(w) -> limit : MIN(limit, MIN(history[w], listed[w])))
			}
			committed_unrecovered = (is_recovered -> committed_unrecovered : committed);
			is_recovered = true;
#ifndef BUG_NO_FORGOTTEN
			/* Only writer 0 is ever forgotten, and it has the lesser xid. */
			limit = (committed & ~seen & BIT(0) -> MIN(limit, forgotten) : limit);
#endif
#ifndef BUG_NO_UNKNOWN_COMMIT
			limit = (lifetime > 0 && committed_unrecovered & ~seen -> 0 : limit);
#endif
			snapshot = seen;
			horizon = limit;
			check_promise()
		}
	} unless { born != lifetime }
}

/* The history is full, and loses an entry. */
active proctype overflow() {
end:
	atomic { history[0] != NONE -> forgotten = history[0]; history[0] = NONE }
}

active proctype crash() {
	byte w;

	atomic {
		lifetime++;
		for (w : 0 .. WRITERS - 1) { slot[w] = NONE; history[w] = NONE; listed[w] = NONE }
		w = 0; last_used = 0; forgotten = NONE; is_recovered = false;
		/* The next writer adopts the fence. */
		floor_ms = reserved
	}
}
