#include "core/ids/foreign.hpp"

#include "core/ids/epoch_text.hpp"
#include "core/ids/uuidv7.hpp"
#include "core/support/alphabet.hpp"

namespace timeid::foreign {
namespace {

/// Versions 1 and 6 count 100 ns since 1582-10-15 (RFC 9562, 5.1).
std::chrono::sys_time<microseconds> from_gregorian(std::uint64_t ticks) noexcept {
    constexpr std::chrono::sys_seconds kReform{std::chrono::seconds{-12'219'292'800}};
    return kReform + microseconds{static_cast<std::int64_t>(ticks / 10)};
}

}  // namespace

Result<Layout> parse_layout(std::string_view text) noexcept {
    const std::size_t at = text.find('@');
    const std::string_view name = trim(text.substr(0, at));
    for (Layout layout : kLayouts) {
        if (!equals_in_any_case(name, layout.name)) {
            continue;
        }
        if (at != std::string_view::npos) {
            const std::optional<Instant> epoch = parse_epoch(text.substr(at + 1));
            if (!epoch) {
                return TIMEID_BAD_EPOCH;
            }
            layout.epoch_unix_ms = unix_ms(*epoch);
        }
        return layout;
    }
    return TIMEID_UNKNOWN_LAYOUT;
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

Result<std::int64_t> convert(std::int64_t id, const Layout& layout) noexcept {
    const Layout& ours = kLayouts[0];
    if (layout.tick_ms != ours.tick_ms || layout.node.shift < ours.sequence.width) {
        return TIMEID_COARSER_LAYOUT;
    }
    const std::optional<TimeidForeignParts> parts = unpack(ours, id);
    if (!parts) {
        return TIMEID_OUT_OF_RANGE;
    }
    const std::int64_t ticks = parts->time - layout.epoch_unix_ms;
    if (ticks < 0 || ticks > INT64_MAX >> layout.time_shift) {
        return TIMEID_TIME_DOES_NOT_FIT;
    }
    if (parts->node >> layout.node.width != 0) {
        return TIMEID_NODE_DOES_NOT_FIT;
    }
    return ticks << layout.time_shift | parts->node << layout.node.shift | parts->sequence;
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
