#include "core/rewrite/pace.hpp"

#include <algorithm>
#include <limits>

namespace timeid::pace {

TimeidPace start(std::chrono::milliseconds now) noexcept {
    return {std::numeric_limits<double>::infinity(), now.count()};
}

bool is_outrun(TimeidPace& pace, const TimeidRound& round, std::chrono::milliseconds now) noexcept {
    pace.least_backlog = std::min(pace.least_backlog, round.backlog);
    if (round.written <= kGain * pace.least_backlog * round.share_done) {
        pace.gained_at = now.count();
    }
    return now - std::chrono::milliseconds{pace.gained_at} > kPatience;
}

}  // namespace timeid::pace
