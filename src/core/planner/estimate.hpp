// How many of a table's uuid keys lie in a span. PostgreSQL cannot tell within a bucket of its
// histogram, where an hour of a large table always falls, nor which keys have a time.
#pragma once

#include <span>

namespace timeid::estimate {

/// Keys are points on one axis: their first 48 bits, which for a UUIDv7 are Unix milliseconds.
struct Span {
    double lower;
    double upper;
};

/// Each point stands for as many keys as any other.
struct Histogram {
    std::span<const double> timed;     ///< the UUIDv7s, rising
    std::span<const double> timeless;  ///< the others, rising
    double added;  ///< the share of the table that was written since; taken to be UUIDv7s
    double now;
};

double timed_share(const Histogram& histogram, Span span) noexcept;

double timeless_share(const Histogram& histogram, Span span) noexcept;

}  // namespace timeid::estimate
