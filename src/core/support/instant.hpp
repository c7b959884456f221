#pragma once

#include <chrono>
#include <cstdint>

namespace timeid {

using std::chrono::microseconds;
using std::chrono::milliseconds;
using std::chrono::nanoseconds;

/// What an id stores.
using Instant = std::chrono::sys_time<milliseconds>;

/// What the clock says.
using ClockReading = std::chrono::sys_time<nanoseconds>;

constexpr Instant to_instant(ClockReading reading) noexcept {
    return std::chrono::floor<milliseconds>(reading);
}

constexpr Instant instant(std::int64_t unix_ms) noexcept {
    return Instant{milliseconds{unix_ms}};
}

constexpr std::int64_t unix_ms(Instant time) noexcept {
    return time.time_since_epoch().count();
}

}  // namespace timeid
