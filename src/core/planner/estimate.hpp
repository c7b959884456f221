// How many of a table's keys lie below a bound. PostgreSQL cannot tell within a bucket of a uuid
// histogram, where an hour of a large table always falls.
#pragma once

#include <span>

namespace timeid::estimate {

/// Keys are points on one axis, such as their first 64 bits. `histogram` has two or more, rising,
/// with as many keys between each two. `added` is the share of the table that has been written
/// since it was taken; those keys are spread from its end to `now`.
double share_below(std::span<const double> histogram, double added, double now,
                   double bound) noexcept;

}  // namespace timeid::estimate
