#include "bridge/planner/estimate.h"

#include "bridge/support/convert.hpp"
#include "core/planner/estimate.hpp"

using namespace timeid;
using namespace timeid::bridge;

double core_uuid_point(const unsigned char* id) noexcept {
    // The version comes between the milliseconds and their fraction.
    const auto ticks = static_cast<std::uint64_t>(uuid(id).payload() >> 62);
    return static_cast<double>(ticks) / 4096;
}

double core_share_below(const double* histogram, size_t size, double added, double bound) noexcept {
    const auto now = static_cast<double>(unix_ms(to_instant(read_clock())));
    return estimate::share_below({histogram, size}, added, now, bound);
}
