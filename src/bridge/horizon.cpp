#include "bridge/horizon.h"

#include "bridge/convert.hpp"
#include "bridge/lifetime.hpp"
#include "core/horizon.hpp"

using namespace timeid;
using namespace timeid::bridge;

struct TimeidHistory : horizon::History {
    horizon::Borrowing borrowing;
};

size_t core_history_size() noexcept {
    return sizeof(TimeidHistory);
}

void core_history_init(TimeidHistory* memory) noexcept {
    new (memory) TimeidHistory{};
}

uint64_t core_history_position(const TimeidHistory* history) noexcept {
    return history->position();
}

void core_history_add(TimeidHistory* history, const TimeidHolder* holder,
                      uint64_t began_at) noexcept {
    history->add(*holder, began_at);
}

int64_t core_history_earliest_missed(const TimeidHistory* history, const TimeidSnapshot* snapshot,
                                     uint32_t database) noexcept {
    return unix_ms(history->earliest_missed(*snapshot, database));
}

int64_t core_horizon_last_used(const TimeidLifetime* lifetime, int64_t* sleep_ns) noexcept {
    const Instant last_used = lifetime->generator.last_used();
    const ClockReading now = read_clock();
    const bool is_current =
        last_used == to_instant(now) && last_used >= lifetime->generator.floor();
    *sleep_ns = is_current ? snowflake::until_next_millisecond(now).count() : 0;
    return unix_ms(last_used);
}

int64_t core_horizon_floor_for(TimeidHistory* history, int64_t last_used,
                               int max_skew_ms) noexcept {
    return unix_ms(history->borrowing.floor_for(instant(last_used), to_instant(read_clock()),
                                                milliseconds{max_skew_ms}, read_uptime()));
}
