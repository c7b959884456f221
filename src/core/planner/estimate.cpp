#include "core/planner/estimate.hpp"

#include <algorithm>

namespace timeid::estimate {
namespace {

double position(double low, double high, double point) noexcept {
    return std::clamp((point - low) / (high - low), 0.0, 1.0);
}

double share_of_histogram(std::span<const double> histogram, double bound) noexcept {
    const auto above = std::ranges::lower_bound(histogram, bound);
    if (above == histogram.begin() || above == histogram.end()) {
        return above == histogram.begin() ? 0 : 1;
    }
    const auto full_buckets = static_cast<double>(above - histogram.begin() - 1);
    return (full_buckets + position(*(above - 1), *above, bound)) /
           static_cast<double>(histogram.size() - 1);
}

}  // namespace

double share_below(std::span<const double> histogram, double added, double now,
                   double bound) noexcept {
    const double analyzed = share_of_histogram(histogram, bound);
    if (now <= histogram.back()) {
        return analyzed;
    }
    return (1 - added) * analyzed + added * position(histogram.back(), now, bound);
}

}  // namespace timeid::estimate
