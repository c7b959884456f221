#pragma once

#include <chrono>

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

}  // namespace timeid
