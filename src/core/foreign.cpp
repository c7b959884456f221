#include "core/foreign.hpp"

#include "core/alphabet.hpp"
#include "core/uuidv7.hpp"

namespace timeid::foreign {
namespace {

/// Versions 1 and 6 count 100 ns since 1582-10-15 (RFC 9562, 5.1).
std::chrono::sys_time<microseconds> from_gregorian(std::uint64_t ticks) noexcept {
    constexpr std::chrono::sys_seconds kReform{std::chrono::seconds{-12'219'292'800}};
    return kReform + microseconds{static_cast<std::int64_t>(ticks / 10)};
}

}  // namespace

const Layout* find_layout(std::string_view name) noexcept {
    for (const Layout& layout : kLayouts) {
        if (equals_in_any_case(trim(name), layout.name)) {
            return &layout;
        }
    }
    return nullptr;
}

std::optional<TimeidForeignParts> unpack(const Layout& layout, std::int64_t id) noexcept {
    if (id < 0) {
        return std::nullopt;
    }
    return TimeidForeignParts{
        .time = layout.epoch_unix_ms + (id >> layout.time_shift) * layout.tick_ms,
        .has_node = layout.node.width > 0,
        .node = layout.node.read(id),
        .sequence = layout.sequence.read(id),
    };
}

std::optional<std::chrono::sys_time<microseconds>> uuid_time(Uuid id) noexcept {
    const auto high = static_cast<std::uint64_t>(id.bits >> 64);
    switch (id.version().value_or(0)) {
        case 1:  // time_low, time_mid, version, time_high
            return from_gregorian((high & 0xFFF) << 48 | (high >> 16 & 0xFFFF) << 32 | high >> 32);
        case 6:  // the same, most significant first
            return from_gregorian(high >> 16 << 12 | (high & 0xFFF));
        default:
            return uuidv7::time_of(id);
    }
}

}  // namespace timeid::foreign
