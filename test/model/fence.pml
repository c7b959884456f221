/*
 * snowflake_next() in one database, under every interleaving of its backends, crashes and clock.
 * It follows generator.* and fence.* in src/core/snowflake and src/pg/snowflake, and uses their
 * names.
 * An atomic block makes at most one access to shared memory that the lock does not cover.
 *
 * Calls, reconnections and crashes are unlimited; only the clock's range bounds the search.
 * Left out: the lane, which is a short cut to the same results, and snowflake_advance(),
 * snowflake_reset_clock(), DROP EXTENSION and changed settings.
 *
 * With OVERWRITES, the fence is that often set to any older value, with any tag. A crash then comes
 * only once a later call has returned an id, as the guarantees say.
 *
 * The clock may show any time at each reading. With SOUND_CLOCK it never goes back.
 * Each BUG_ macro breaks one rule of the protocol; test_model.py wants every one caught.
 */

#ifndef BACKENDS
#define BACKENDS 2
#endif
#ifndef WORKERS
#define WORKERS 2		/* timeid.worker_count */
#endif
#ifndef SEQUENCES
#define SEQUENCES 1		/* ids per worker and millisecond */
#endif
#ifndef LAST_MS
#define LAST_MS 2		/* the clock shows 0 to this */
#endif
#ifndef MAX_SKEW
#define MAX_SKEW 1
#endif
#ifndef LEAD
#define LEAD 2			/* kLeastLead and kMostLead */
#endif

#ifndef CRASHES
#define CRASHES true
#endif
#ifndef OVERWRITES
#define OVERWRITES 0
#endif

#define MAX(a, b) ((a) > (b) -> (a) : (b))
#define MIN(a, b) ((a) < (b) -> (a) : (b))
#define SLOT(time, taken) ((time) * (SEQUENCES + 1) + (taken))
#define TIME(slot) ((slot) / (SEQUENCES + 1))
#define TAKEN(slot) ((slot) % (SEQUENCES + 1))
/* From 1, so that 0 can mean none. */
#define ID(time, worker, sequence) (1 + ((time) * WORKERS + (worker)) * SEQUENCES + (sequence))

#define ME (1 << _pid)
#ifdef BUG_TRUSTS_PUBLISHED
#define BEARS_OUT(reserved, tag) true
#else
#define BEARS_OUT(reserved, tag) IS_INTACT(reserved, tag)
#endif
#if OVERWRITES && !defined(BUG_IGNORES_PAGE)
#define PAGE_IS_UNCHANGED (page_is_known & ME)
#else
#define PAGE_IS_UNCHANGED true
#endif
#define IS_INTACT(reserved, tag) ((tag) != 0 && (tag) == our_tag && (reserved) >= published)

/* Shared memory. */
byte slots[WORKERS], floor_ms, our_tag;
byte published;	/* the SharedReservation; 0 for none */
bool locked;

/* The sequence, as backends see it and as far as its WAL is flushed. */
byte fence_reserved, fence_tag;
byte flushed_reserved, flushed_tag;
byte page_is_known;	/* a bit for each backend for which is_page_unchanged() */

byte overwrites;
byte began_intact;	/* a bit for each call that began after the last overwrite */
bool in_gap;		/* no such call has returned an id yet */

byte clock_ms;	/* with SOUND_CLOCK, the least that the next reading can show */
byte killed;	/* a bit for each backend that has yet to die of a crash */

/* Any one id that a client has been handed. This finds every bad pair without storing them all. */
byte watched_id;

inline read_clock() {
	now = clock_ms;
	do
	:: now < LAST_MS -> now++
	:: break
	od;
#ifdef SOUND_CLOCK
	clock_ms = now
#endif
}

/* A sleep promises nothing about a clock that can step back, and may be cancelled. */
inline sleep_until(ms) {
	if
#ifdef SOUND_CLOCK
	:: ms <= LAST_MS -> clock_ms = MAX(clock_ms, ms)
#else
	:: skip
#endif
	:: goto call_ends
	fi
}

inline report_clock_behind() {
#ifdef SOUND_CLOCK
	skew_error_is_true = false;
	assert(skew_error_is_true);
#endif
	goto call_ends
}

inline hand_out() {
	is_unique = id != watched_id;
	assert(is_unique);
#ifndef IGNORE_ORDER
	is_in_order = !began_after_watched || id > watched_id;
	assert(is_in_order);
#endif
	in_gap = in_gap && !(began_intact & ME);
	if
	:: watched_id == 0 -> watched_id = id
	:: skip
	fi
}

inline read_page() {
	reserved = fence_reserved; tag = fence_tag;
#if OVERWRITES
	page_is_known = page_is_known | ME
#endif
}

inline write_page(new_reserved, new_tag) {
	fence_reserved = new_reserved; fence_tag = new_tag; page_is_known = 0
}

/* Sets known_reserved to flushed_reservation(). Without overwrites it is only a short cut. */
inline open_fence() {
	atomic { read_page() }
	atomic { known_reserved = (BEARS_OUT(reserved, tag) -> published : 0); reserved = 0; tag = 0 }
}

inline lock_fence() {
	!locked -> locked = true; read_page()
}

/* Stores `wanted`. A crash can come before the setval, before the flush or before the unlock. */
inline store_and_unlock() {
	if
	:: atomic {
			wanted != reserved || our_tag != tag ->
#ifndef BUG_STAYS_PUBLISHED
			published = (IS_INTACT(reserved, tag) -> published : 0);
#endif
			reserved = wanted; wanted = 0; tag = 0;
			write_page(reserved, our_tag)
		}
#ifndef BUG_NO_FLUSH
		atomic { flushed_reserved = fence_reserved; flushed_tag = fence_tag }
#endif
	:: atomic {
			wanted == reserved && our_tag == tag ->
#ifndef BUG_PUBLISHES_UNFLUSHED
			/* XLogFlush(), or else XLogNeedsFlush() has said that the WAL writer did this. */
			flushed_reserved = fence_reserved; flushed_tag = fence_tag
#else
			skip
#endif
		}
	fi;
	atomic {
		published = (OVERWRITES -> reserved : 0);
		locked = false; known_reserved = reserved; is_adopted = true;
		reserved = 0; tag = 0; wanted = 0
	}
}

inline adopt_fence() {
#if OVERWRITES
	open_fence();
	if
	:: atomic { known_reserved != 0 -> is_adopted = true; has_waited = false; goto claiming }
	:: else
	fi;
#endif
	atomic {
		lock_fence();
		read_clock();
		/* Any tag will do that differs from the stored one. */
		our_tag = (our_tag != 0 -> our_tag : 1 + tag % 2);
		wanted = MAX(reserved, published)
	}
	if
	:: atomic { tag == our_tag -> now = 0; has_waited = false }
	:: atomic {
			tag != our_tag && reserved - now > (has_waited -> 0 : LEAD) + MAX_SKEW ->
			locked = false;
			report_clock_behind()
		}
	:: atomic {
			tag != our_tag && reserved - now <= (has_waited -> 0 : LEAD) + MAX_SKEW ->
			if
#ifndef BUG_NO_WAIT
			:: reserved > now && !has_waited ->
				locked = false;
				now = MIN(reserved, now + LEAD);
				sleep_until(now);
				has_waited = true;
				now = 0; reserved = 0; tag = 0; wanted = 0;
				goto adopting
#endif
			:: else -> now = 0; has_waited = false
			fi;
#ifdef BUG_FLOOR_AFTER_UNLOCK
			late_floor = reserved
#else
			floor_ms = MAX(floor_ms, reserved)
#endif
		}
	fi;
	store_and_unlock();
#ifdef BUG_FLOOR_AFTER_UNLOCK
	atomic { floor_ms = MAX(floor_ms, late_floor); late_floor = 0 }
#endif
}

/* Writes a renewal, unless one is under way, and flushes nothing. */
inline renew_ahead() {
	atomic {
		lock_fence();
		if
		:: IS_INTACT(reserved, tag) && reserved == flushed_reserved && time >= reserved - LEAD / 2 ->
			write_page(time + LEAD, our_tag);
#ifdef BUG_RELIES_ON_RENEWAL
			known_reserved = time + LEAD
#endif
		:: else
		fi;
		locked = false; reserved = 0; tag = 0
	}
}

inline extend_fence() {
#if OVERWRITES
	open_fence();
#endif
	if
	/* It is covered, and no renewal is due, or another backend is at it. */
	:: time < known_reserved
	:: time < known_reserved && time >= known_reserved - LEAD / 2 -> renew_ahead()
	:: time >= known_reserved - LEAD / 2 ->
		atomic {
			lock_fence();
			if
			:: IS_INTACT(reserved, tag) ->
				wanted = (time < reserved -> reserved : time + LEAD)
			:: else ->
				/* Each overwrite may cost a call one round, and no more. */
				rounds++;
				makes_progress = rounds <= overwrites;
				assert(makes_progress);
				locked = false; is_adopted = false; known_reserved = 0;
				reserved = 0; tag = 0; time = 0; id = 0;
				goto adopting
			fi
		}
		store_and_unlock()
	fi
}

inline claim_again() {
	slot = 0; worker = 0; time = 0; now = 0;
	goto claiming
}

/* Generator::claim(), with snowflake_next()'s retry after a full millisecond. Sets id and time. */
inline claim() {
#ifdef BUG_CLOCK_BEFORE_WORD
	atomic { read_clock() }
#endif
	atomic { worker = first_worker; slot = slots[worker] }
	atomic { time = MAX(MAX(TIME(slot), floor_ms), at_least) }
	atomic {
#ifndef BUG_CLOCK_BEFORE_WORD
		read_clock();
#endif
		time = MAX(time, now);
		if
		:: time - now > MAX_SKEW -> report_clock_behind()
		:: else
		fi;
#ifndef SOUND_CLOCK
		now = 0		/* the sleep below has no use for it */
#endif
	}
	do
	:: atomic {
			TIME(slot) == time && TAKEN(slot) == SEQUENCES ->
			worker++;
			if
			:: worker < WORKERS -> slot = slots[worker]
			:: else ->
				sleep_until(now + 1);
				at_least = time + 1;
				first_worker = 0;
				claim_again()
			fi
		}
	:: atomic { TIME(slot) > time -> at_least = TIME(slot); claim_again() }
	:: atomic {
			TIME(slot) < time || (TIME(slot) == time && TAKEN(slot) < SEQUENCES) ->
#ifndef BUG_STORE_WITHOUT_COMPARE
			if
			:: slots[worker] != slot -> claim_again()
			:: else
			fi;
#endif
			slot = (TIME(slot) == time -> slot : SLOT(time, 0));
			slots[worker] = slot + 1;
			id = ID(time, worker, TAKEN(slot));
#ifdef BUG_REMEMBERED_WORKER
			first_worker = worker;
#endif
			slot = 0; worker = 0; now = 0; at_least = 0;
			break
		}
	od
}

/* Values left over would tell apart states that behave alike. */
inline forget_call() {
	slot = 0; worker = 0; time = 0; now = 0; at_least = 0; id = 0; late_floor = 0;
	reserved = 0; tag = 0; wanted = 0; rounds = 0; has_waited = false;
	began_after_watched = false; began_intact = began_intact & ~ME
}

inline forget_connection() {
	is_adopted = false; known_reserved = 0; first_worker = 0; page_is_known = page_is_known & ~ME
}

active [BACKENDS] proctype backend() {
	bool is_adopted, has_waited, began_after_watched;
	byte known_reserved, first_worker;
	byte slot, worker, time, now, at_least, id, reserved, tag, wanted, rounds, late_floor;
	/* Named, so that a failed assertion says which promise broke. */
	bool is_unique = true, is_in_order = true, skew_error_is_true = true, makes_progress = true;

	do
	:: {
			do
			:: atomic { killed == 0 -> forget_connection() }
			:: atomic {
					killed == 0 ->
					began_after_watched = watched_id != 0;
					began_intact = began_intact | (in_gap -> ME : 0);
					if
#ifndef BUG_NO_FENCE
					:: !is_adopted
#endif
					:: else -> goto claiming
					fi
				}
adopting:		adopt_fence();
claiming:		claim();
				if
#ifndef BUG_NO_FENCE
				:: time < known_reserved - LEAD / 2 && PAGE_IS_UNCHANGED
				:: else -> extend_fence()
#else
				:: skip
#endif
				fi;
				atomic {
					hand_out();
call_ends:			forget_call()
				}
			od
		} unless {
			atomic {
				killed & (1 << _pid) ->
				forget_call();
				forget_connection();
				killed = killed & ~(1 << _pid)
			}
		}
	od
}

active proctype crash() {
	byte i;

	do
	:: atomic {
			CRASHES && killed == 0 && !in_gap ->
			killed = (1 << BACKENDS) - 1;
			for (i : 0 .. WORKERS - 1) { slots[i] = 0 }
			i = 0; floor_ms = 0; our_tag = 0; published = 0; locked = false;
			/* WAL that nobody flushed may have reached the disk all the same. */
			if
			:: fence_reserved = flushed_reserved; fence_tag = flushed_tag
			:: flushed_reserved = fence_reserved; flushed_tag = fence_tag
			fi
		}
	od
}

#if OVERWRITES
/* It takes none of our locks, and another's flush may carry it to the disk at any time. */
active proctype subscription() {
	byte reserved, tag;

	do
	:: atomic {
			overwrites < OVERWRITES && published != 0 ->
			overwrites++;
			select (reserved : 0 .. published - 1);
			if
			:: tag = 3
			:: tag = our_tag
			fi;
			write_page(reserved, tag);
			flushed_reserved = reserved; flushed_tag = tag;
			in_gap = true; began_intact = 0; reserved = 0; tag = 0
		}
	od
}
#endif
