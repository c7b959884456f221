#include "bridge/planner/estimate.h"

#include "bridge/support/convert.hpp"
#include "core/planner/estimate.hpp"

using namespace timeid;
using namespace timeid::bridge;

namespace {

estimate::Span to_core(TimeidSpan span) noexcept {
    return {span.lower, span.upper};
}

estimate::Histogram to_core(const TimeidHistogram* histogram) noexcept {
    return {{histogram->timed, histogram->timed_count},
            {histogram->timeless, histogram->timeless_count},
            histogram->added,
            core_present_point()};
}

}  // namespace

bool core_uuid_point(const unsigned char* id, double* point) noexcept {
    // The version comes between the milliseconds and their fraction.
    const auto ticks = static_cast<std::uint64_t>(uuid(id).payload() >> 62);
    *point = static_cast<double>(ticks) / 4096;
    return uuid(id).version() == 7;
}

double core_present_point(void) noexcept {
    return static_cast<double>(unix_ms(to_instant(read_clock())));
}

double core_timed_share(const TimeidHistogram* histogram, TimeidSpan span) noexcept {
    return estimate::timed_share(to_core(histogram), to_core(span));
}

double core_timeless_share(const TimeidHistogram* histogram, TimeidSpan span) noexcept {
    return estimate::timeless_share(to_core(histogram), to_core(span));
}
