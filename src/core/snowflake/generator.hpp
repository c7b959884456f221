// The Snowflake generator that all of a server's backends share. It lives in shared memory, so it
// holds no pointer and takes no lock: a process may die at any instruction.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "core/snowflake/identity.hpp"
#include "core/snowflake/layout.hpp"

namespace timeid::snowflake {

struct Claim {
    TimeidClaimStatus status = TIMEID_CLAIM_ISSUED;
    Instant time;
    ClockReading now;
    std::int64_t id = 0;
};

class Generator {
  public:
    /// Takes the next free (millisecond, worker, sequence), no earlier than `at_least`.
    /// Nothing changes unless an id is issued.
    template <class Clock>
    Claim claim(const TimeidSettings& settings, Clock read_clock, Instant at_least = {}) noexcept {
        for (;;) {
            // Shared state first: read after the clock, it could show a later millisecond that
            // another backend has just begun, and a sound clock would look behind.
            Slot slot{slots_[settings.worker_id].load()};
            const Instant used = std::max({slot.time(), floor_.load(), at_least});
            const ClockReading now = read_clock();
            // The greater of the two, but usually without waiting for a division.
            const Instant time = now < used + milliseconds{1} ? used : to_instant(now);

            if (now < kEpoch && used == kEpoch) {
                return {TIMEID_CLAIM_OUT_OF_RANGE, to_instant(now), now};
            }
            if (now < time - milliseconds{settings.max_skew_ms}) {
                return {TIMEID_CLAIM_CLOCK_BEHIND, time, now};
            }
            if (time > kLastInstant) {
                return {TIMEID_CLAIM_OUT_OF_RANGE, time, now};
            }

            // Always from the first worker: starting at a remembered one would break the order.
            int worker = settings.worker_id;
            while (slot.word == Slot::of(time, TIMEID_MAX_SEQUENCE + 1).word) {
                if (++worker == settings.worker_id + settings.worker_count) {
                    return {TIMEID_CLAIM_FULL, time, now};
                }
                slot = Slot{slots_[worker].load()};
            }
            if (slot.time() > time) {
                at_least = slot.time();
                continue;
            }

            const int sequence = slot.time() == time ? slot.taken() : 0;
            if (replace(worker, slot, Slot::of(time, sequence + 1))) {
                return {TIMEID_CLAIM_ISSUED, time, now,
                        pack_unchecked({unix_ms(time), settings.region_id, worker, sequence})};
            }
        }
    }

    /// What claim() would give while the lane's millisecond lasts, or else -1. The workers before
    /// the lane's are full, as long as the first is still in that millisecond.
    template <class Clock>
    std::int64_t claim_in_lane(const TimeidLane& lane, Clock read_clock) noexcept {
        const Instant time = instant(lane.time);
        // The clock first, since the compare-and-swap would have to wait for it in any case.
        const bool is_current =
            static_cast<std::uint64_t>((read_clock() - time).count()) < 1'000'000;
        const std::uint64_t empty = Slot::of(time, 0).word;
        std::uint64_t word = slots_[lane.worker].load();
        const std::uint64_t taken = word - empty;
        if (is_current && taken <= TIMEID_MAX_SEQUENCE && floor_.load() <= time &&
            slots_[lane.first_worker].load() - empty <= TIMEID_MAX_SEQUENCE + 1 &&
            slots_[lane.worker].compare_exchange_strong(word, word + 1)) [[likely]] {
            return lane.first_id + static_cast<std::int64_t>(taken);
        }
        return -1;
    }

    Instant floor() const noexcept { return floor_.load(); }

    /// No later claim, under any worker id, is earlier than `time`.
    void raise_floor(Instant time) noexcept;

    /// The latest millisecond that any worker has reached; before the epoch if there is none.
    Instant last_used() const noexcept;

    Instant latest() const noexcept { return std::max(floor(), last_used()); }

    identity::WorkerSet workers_used_since(Instant time) const noexcept;

    /// Forgets every time past `limit`; generation goes on from `resume_at`.
    void rewind(Instant limit, Instant resume_at) noexcept;

    /// Never falls. Exact whenever no claim is under way.
    std::uint64_t ids_generated() noexcept;

  private:
    /// A worker's latest millisecond, and how many of its sequence numbers are taken.
    struct Slot {
        static constexpr int kTakenBits = 11;

        std::uint64_t word = 0;

        static constexpr Slot of(Instant time, int taken) noexcept {
            return {static_cast<std::uint64_t>((time - kEpoch).count() << kTakenBits | taken)};
        }
        constexpr Instant time() const noexcept {
            return kEpoch + milliseconds{static_cast<std::int64_t>(word >> kTakenBits)};
        }
        constexpr int taken() const noexcept {
            return static_cast<int>(word & ((1U << kTakenBits) - 1));
        }
    };

    bool replace(int worker, Slot expected, Slot desired) noexcept {
        if (!slots_[worker].compare_exchange_strong(expected.word, desired.word)) {
            return false;
        }
        // Ids are counted when their millisecond leaves the slot, which spares a write per id.
        if (desired.time() != expected.time()) {
            retired_ids_.fetch_add(static_cast<std::uint64_t>(expected.taken()));
        }
        return true;
    }

    static_assert(std::atomic<std::uint64_t>::is_always_lock_free &&
                      std::atomic<Instant>::is_always_lock_free,
                  "only lock-free atomics work across processes");

    std::atomic<Instant> floor_{kEpoch};
    std::array<std::atomic<std::uint64_t>, TIMEID_MAX_WORKER_ID + 1> slots_{};
    std::atomic<std::uint64_t> retired_ids_{0};
    std::atomic<std::uint64_t> reported_ids_{0};
};

/// How long a backend sleeps when its millisecond is full. It ends at the clock's next millisecond,
/// not at the full one, so it stays short while the clock is behind or frozen.
constexpr nanoseconds until_next_millisecond(ClockReading now) noexcept {
    return to_instant(now) + milliseconds{1} - now;
}

}  // namespace timeid::snowflake
