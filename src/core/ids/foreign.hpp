// Other systems' ids: Snowflakes of other layouts, and UUIDs of other versions.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/support/instant.hpp"
#include "core/support/result.hpp"
#include "core/support/types.h"
#include "core/support/uuid.hpp"

namespace timeid::foreign {

struct BitField {
    int shift;
    int width;

    constexpr int read(std::int64_t id) const noexcept {
        return static_cast<int>(id >> shift & ((1 << width) - 1));
    }
};

/// The time is all the bits from `time_shift` up, in ticks since `epoch`.
struct Layout {
    const char* name;
    std::int64_t epoch_unix_ms;
    int tick_ms;
    int time_shift;
    BitField node;  ///< all the machine bits; no width if there are none
    BitField sequence;
};

// clang-format off
inline constexpr auto kLayouts = std::to_array<Layout>({
    // name          epoch              tick  time  node      sequence
    {"timeid",       1'704'067'200'000,  1,   23,   {10, 13}, {0, 10}},
    {"twitter",      1'288'834'974'657,  1,   22,   {12, 10}, {0, 12}},
    {"discord",      1'420'070'400'000,  1,   22,   {12, 10}, {0, 12}},
    {"instagram",    1'314'220'021'721,  1,   23,   {10, 13}, {0, 10}},
    {"mastodon",     0,                  1,   16,   {0, 0},   {0, 16}},
    {"sonyflake_v1", 1'409'529'600'000, 10,   24,   {0, 16},  {16, 8}},
    {"sonyflake_v2", 1'735'689'600'000, 10,   24,   {0, 16},  {16, 8}},
    {"pgedge",       1'672'531'200'000,  1,   22,   {12, 10}, {0, 12}},
});
// clang-format on

/// A name in either letter case, and perhaps `@` and another epoch.
Result<Layout> parse_layout(std::string_view text) noexcept;

/// Empty for a negative id.
std::optional<TimeidForeignParts> unpack(const Layout& layout, std::int64_t id) noexcept;

/// One of our ids in another layout, if that keeps all ids apart and in order.
Result<std::int64_t> convert(std::int64_t id, const Layout& layout) noexcept;

/// The time of a version 1, 6 or 7.
std::optional<std::chrono::sys_time<microseconds>> uuid_time(Uuid id) noexcept;

}  // namespace timeid::foreign
