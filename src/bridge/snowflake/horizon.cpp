#include "bridge/snowflake/horizon.h"

#include "bridge/snowflake/state.hpp"
#include "bridge/support/convert.hpp"
#include "core/snowflake/horizon.hpp"

using namespace timeid;
using namespace timeid::bridge;

struct TimeidHistory : horizon::History {
    horizon::FloorLimit floor_limit;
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

TimeidMissed core_history_missed(const TimeidHistory* history, const TimeidSnapshot* snapshot,
                                 uint32_t database) noexcept {
    return history->missed(*snapshot, database);
}

int64_t core_horizon_last_used(const TimeidGeneratorState* state, int64_t* sleep_ns) noexcept {
    const Instant last_used = state->generator.last_used();
    const ClockReading now = read_clock();
    const bool is_current = last_used == to_instant(now) && last_used >= state->generator.floor();
    *sleep_ns = is_current ? snowflake::until_next_millisecond(now).count() : 0;
    return unix_ms(last_used);
}

int64_t core_horizon_floor_for(TimeidHistory* history, int64_t last_used,
                               int max_skew_ms) noexcept {
    return unix_ms(history->floor_limit.floor_for(instant(last_used), to_instant(read_clock()),
                                                  milliseconds{max_skew_ms}, read_uptime()));
}

int64_t core_horizon_wait_for_clock(const TimeidGeneratorState* state, int64_t fence) noexcept {
    const Instant reserved = snowflake::Fence::unpack(fence).reserved;
    return horizon::wait_for_clock(state->generator.last_used(), reserved, to_instant(read_clock()))
        .count();
}
