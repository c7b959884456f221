#include "core/planner/estimate.hpp"

#include <algorithm>
#include <cmath>

namespace timeid::estimate {
namespace {

constexpr double kEndOfAxis = 0x1p48;
constexpr double kDay = 86'400'000;

/// With fewer points in a span, their number may be off by a factor of three.
constexpr double kTrustedPoints = 3;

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

double count_in(std::span<const double> points, Span span) noexcept {
    const auto first = std::ranges::lower_bound(points, span.lower);
    return count({first, std::lower_bound(first, points.end(), span.upper)});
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

double timed_share_by_histogram(const Histogram& histogram, Span span) noexcept {
    const double bucket = bucket_share(histogram);
    // Among other keys, the last UUIDv7 of the histogram is not the last of the table.
    const double later = histogram.added + (histogram.timeless.empty() ? 0 : bucket / 2);
    const double last = histogram.timed.empty() ? histogram.now - kDay : histogram.timed.back();
    return bucket * buckets_in(histogram.timed, span) +
           later * overlap({last, std::max(histogram.now, last + 1)}, span);
}

}  // namespace

std::optional<Span> span_to_sample(const Histogram& histogram, Span span) noexcept {
    if (histogram.timeless.empty() || span.upper <= span.lower ||
        count_in(histogram.timed, span) >= kTrustedPoints) {
        return std::nullopt;
    }
    // Beyond the present there is little to count but random keys.
    const double last = histogram.timed.empty() ? 0 : histogram.timed.back();
    return Span{span.lower,
                std::min(span.upper, std::max({histogram.now, last, span.lower}) + kDay)};
}

double timed_share(const Histogram& histogram, Span span,
                   const std::optional<Sample>& sample) noexcept {
    if (!sample || (sample->share == 0 && std::isfinite(sample->reached))) {
        return timed_share_by_histogram(histogram, span);
    }
    const auto [oldest, newest] = sample->covered;
    // After so long a stretch of other keys, no more UUIDv7s are to be expected.
    if (oldest - sample->reached > newest - oldest + 1) {
        return sample->share;
    }
    const double at_same_rate =
        sample->share * (newest + 1 - std::max(span.lower, 0.0)) / (newest + 1 - oldest);
    const double points = count_in(histogram.timed, span);
    const double bucket = bucket_share(histogram);
    if (at_same_rate <= (points + 1) * bucket + histogram.added) {
        return at_same_rate;
    }
    // The histogram would have more points. So the UUIDv7s begin later than the span does.
    return std::max(sample->share, std::max(points, 0.5) * bucket + histogram.added);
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
