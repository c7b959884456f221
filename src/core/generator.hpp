// The Snowflake generator that all of a server's backends share. It lives in shared memory, so it
// holds no pointer and takes no lock: a process may die at any instruction.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "core/snowflake.hpp"

namespace timeid::snowflake {

/// One backend's checked settings.
struct Settings {
    int region = 0;
    int first_worker = 0;
    int worker_count = 1;
    milliseconds max_skew{0};
};

struct Claim {
    enum class Status {
        kIssued,
        kFull,         ///< every worker has used up `time`
        kClockBehind,  ///< `time` is more than max_skew ahead of `now`
        kOutOfRange,   ///< the layout cannot hold `time`
    };

    Status status = Status::kIssued;
    Instant time;
    ClockReading now;
    std::int64_t id = 0;
};

class Generator {
  public:
    /// Takes the next free (millisecond, worker, sequence), no earlier than `at_least`.
    /// Nothing changes unless the result is kIssued.
    template <class Clock>
    Claim claim(const Settings& settings, Clock read_clock, Instant at_least = {}) noexcept {
        for (;;) {
            // Shared state first: read after the clock, it could show a later millisecond that
            // another backend has just begun, and a sound clock would look behind.
            Slot slot{slots_[settings.first_worker].load()};
            const Instant used = std::max({slot.time(), floor_.load(), at_least});
            const ClockReading now = read_clock();
            // The greater of the two, but usually without waiting for a division.
            const Instant time = now < used + milliseconds{1} ? used : to_instant(now);

            if (now < kEpoch && used == kEpoch) {
                return {Claim::Status::kOutOfRange, to_instant(now), now};
            }
            if (now < time - settings.max_skew) {
                return {Claim::Status::kClockBehind, time, now};
            }
            if (time > kLastInstant) {
                return {Claim::Status::kOutOfRange, time, now};
            }

            // Always from the first worker: starting at a remembered one would break the order.
            int worker = settings.first_worker;
            while (slot.word == Slot::of(time, TIMEID_MAX_SEQUENCE + 1).word) {
                if (++worker == settings.first_worker + settings.worker_count) {
                    return {Claim::Status::kFull, time, now};
                }
                slot = Slot{slots_[worker].load()};
            }
            if (slot.time() > time) {
                at_least = slot.time();
                continue;
            }

            const int sequence = slot.time() == time ? slot.taken() : 0;
            if (replace(worker, slot, Slot::of(time, sequence + 1))) {
                return {Claim::Status::kIssued, time, now,
                        pack_unchecked({time, settings.region, worker, sequence})};
            }
        }
    }

    /// No later claim, under any worker id, is earlier than `time`.
    void raise_floor(Instant time) noexcept;

    /// The latest millisecond that any worker or the floor has reached.
    Instant latest() const noexcept;

    bool has_used(int worker, Instant since) const noexcept {
        const Slot slot{slots_[worker].load()};
        return slot.taken() > 0 && slot.time() >= since;
    }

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

/// How long a backend sleeps after kFull. It ends at the clock's next millisecond, not at the
/// full one, so it stays short while the clock is behind or frozen.
constexpr nanoseconds until_next_millisecond(ClockReading now) noexcept {
    return to_instant(now) + milliseconds{1} - now;
}

}  // namespace timeid::snowflake
