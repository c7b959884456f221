#include "core/planner/estimate.hpp"

#include <algorithm>

namespace timeid::estimate {
namespace {

constexpr double kEndOfAxis = 0x1p48;
constexpr double kDay = 86'400'000;

double position(Span span, double point) noexcept {
    if (point <= span.lower || point >= span.upper) {
        return point <= span.lower ? 0 : 1;
    }
    return (point - span.lower) / (span.upper - span.lower);
}

/// The share of keys that are spread evenly over `spread`.
double overlap(Span spread, Span span) noexcept {
    return std::max(position(spread, span.upper) - position(spread, span.lower), 0.0);
}

double count(std::span<const double> points) noexcept {
    return static_cast<double>(points.size());
}

/// The buckets between neighbouring points that lie below a bound, the last of them in part.
double buckets_below(std::span<const double> points, double bound) noexcept {
    const auto above = std::ranges::lower_bound(points, bound);
    if (above == points.begin() || above == points.end()) {
        return above == points.begin() ? 0 : count(points) - 1;
    }
    return count({points.begin(), above}) - 1 + position({*(above - 1), *above}, bound);
}

double buckets_in(std::span<const double> points, Span span) noexcept {
    return std::max(buckets_below(points, span.upper) - buckets_below(points, span.lower), 0.0);
}

double bucket_share(const Histogram& histogram) noexcept {
    return (1 - histogram.added) / (count(histogram.timed) + count(histogram.timeless) - 1);
}

}  // namespace

double timed_share(const Histogram& histogram, Span span) noexcept {
    const double bucket = bucket_share(histogram);
    // Among other keys, the histogram's first and last UUIDv7s are not those of the table.
    const double beyond = histogram.timeless.empty() ? 0 : bucket / 2;
    const double first = histogram.timed.empty() ? histogram.now - kDay : histogram.timed.front();
    const double last = histogram.timed.empty() ? first : histogram.timed.back();
    return beyond * overlap({first - kDay, first}, span) +
           bucket * buckets_in(histogram.timed, span) +
           (beyond + histogram.added) * overlap({last, std::max(histogram.now, last + 1)}, span);
}

double timeless_share(const Histogram& histogram, Span span) noexcept {
    const auto points = histogram.timeless;
    if (points.empty()) {
        return 0;
    }
    const double at_ends =
        (overlap({0, points.front()}, span) + overlap({points.back(), kEndOfAxis}, span)) / 2;
    return bucket_share(histogram) * (buckets_in(points, span) + at_ends);
}

}  // namespace timeid::estimate
