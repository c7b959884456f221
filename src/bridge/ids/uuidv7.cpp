#include "bridge/ids/uuidv7.h"

#include "bridge/support/convert.hpp"
#include "core/ids/uuidv7.hpp"

using namespace timeid;
using namespace timeid::bridge;

bool core_uuidv7_next(uint64_t random, unsigned char* out) noexcept {
    static constinit uuidv7::Generator generator;
    return deliver(generator.next(read_clock(), random), out);
}

bool core_uuidv7_shift(unsigned char* id, int64_t distance_us) noexcept {
    return deliver(uuidv7::shift(uuid(id), microseconds{distance_us}), id);
}

bool core_uuidv7_make(int64_t time, uint64_t tail_high, uint64_t tail_low,
                      unsigned char* out) noexcept {
    return deliver(uuidv7::make(instant(time), uint128{tail_high} << 64 | tail_low), out);
}

bool core_uuidv7_ordered(int64_t time, int64_t number, unsigned char* out) noexcept {
    return deliver(uuidv7::ordered(instant(time), number), out);
}

void core_uuidv7_from_snowflake(int64_t id, uint64_t random, unsigned char* out) noexcept {
    store(uuidv7::from_snowflake(id, random), out);
}

TimeidOutcome core_uuidv7_derive(int64_t time, TimeidSlice key, unsigned char* out) noexcept {
    return guarded([&] {
        const bool made = deliver(uuidv7::derive(instant(time), view(key)), out);
        return TimeidOutcome{made ? TIMEID_OK : TIMEID_OUT_OF_RANGE, 0};
    });
}

bool core_uuidv7_time(const unsigned char* id, int64_t* time) noexcept {
    return deliver(uuidv7::time_of(uuid(id)), time);
}
