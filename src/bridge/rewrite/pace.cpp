#include "bridge/rewrite/pace.h"

#include "core/rewrite/pace.hpp"

TimeidPace core_pace_start(int64_t now) noexcept {
    return timeid::pace::start(std::chrono::milliseconds{now});
}

bool core_pace_is_outrun(TimeidPace* pace, const TimeidRound* round, int64_t now) noexcept {
    return timeid::pace::is_outrun(*pace, *round, std::chrono::milliseconds{now});
}
