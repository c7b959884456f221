// Whether a catch-up is gaining on the writers. Each round applies a backlog, and what is written
// meanwhile is the next one's. A long round is judged as it goes.
#pragma once

#include <chrono>

#include "core/support/types.h"

namespace timeid::pace {

constexpr std::chrono::milliseconds kPatience{30'000};

/// A gain is a next backlog that is this share of the smallest so far, or less.
constexpr double kGain = 0.9;

TimeidPace start(std::chrono::milliseconds now) noexcept;

/// True once there has been no gain for kPatience.
bool is_outrun(TimeidPace& pace, const TimeidRound& round, std::chrono::milliseconds now) noexcept;

}  // namespace timeid::pace
