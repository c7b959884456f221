#include "core/snowflake/generator.hpp"

namespace timeid::snowflake {
namespace {

template <class T>
T raise_to(std::atomic<T>& shared, T value) noexcept {
    T seen = shared.load();
    while (seen < value && !shared.compare_exchange_weak(seen, value)) {
    }
    return std::max(seen, value);
}

}  // namespace

void Generator::raise_floor(Instant time) noexcept {
    raise_to(floor_, time);
}

Instant Generator::last_used() const noexcept {
    Slot last;
    for (const auto& word : slots_) {
        last.word = std::max(last.word, word.load());
    }
    return last.word == 0 ? kEpoch - milliseconds{1} : last.time();
}

identity::WorkerSet Generator::workers_used_since(Instant time) const noexcept {
    identity::WorkerSet used;
    for (std::size_t worker = 0; worker < used.size(); ++worker) {
        const Slot slot{slots_[worker].load()};
        used[worker] = slot.taken() > 0 && slot.time() >= time;
    }
    return used;
}

void Generator::rewind(Instant limit, Instant resume_at) noexcept {
    // The floor first, so that a claim that finds an emptied slot finds the new floor too.
    Instant floor = floor_.load();
    while (floor > limit && !floor_.compare_exchange_weak(floor, resume_at)) {
    }
    raise_floor(resume_at);

    for (int worker = 0; worker <= TIMEID_MAX_WORKER_ID; ++worker) {
        Slot slot{slots_[worker].load()};
        while (slot.time() > limit && !replace(worker, slot, Slot{})) {
            slot = Slot{slots_[worker].load()};
        }
    }
}

std::uint64_t Generator::ids_generated() noexcept {
    // In this order a millisecond that retires meanwhile is missed, never counted twice.
    std::uint64_t total = retired_ids_.load();
    for (const auto& word : slots_) {
        total += static_cast<std::uint64_t>(Slot{word.load()}.taken());
    }
    // Monitoring takes a counter that falls for a restart.
    return raise_to(reported_ids_, total);
}

}  // namespace timeid::snowflake
