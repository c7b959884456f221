#include "bridge/ids/foreign.h"

#include "bridge/support/convert.hpp"
#include "core/ids/foreign.hpp"

using namespace timeid;
using namespace timeid::bridge;

TimeidStatus core_foreign_unpack(int64_t id, TimeidSlice layout, TimeidForeignParts* out) noexcept {
    const Result<foreign::Layout> found = foreign::parse_layout(view(layout));
    if (!found) {
        return found.outcome().status;
    }
    return deliver(foreign::unpack(*found, id), out) ? TIMEID_OK : TIMEID_OUT_OF_RANGE;
}

TimeidStatus core_foreign_convert(int64_t id, TimeidSlice layout, int64_t* out) noexcept {
    const Result<foreign::Layout> found = foreign::parse_layout(view(layout));
    return (found ? deliver(foreign::convert(id, *found), out) : found.outcome()).status;
}

const char* core_layout_name(size_t index) noexcept {
    return index < foreign::kLayouts.size() ? foreign::kLayouts[index].name : nullptr;
}

bool core_uuid_version(const unsigned char* id, int* version) noexcept {
    return deliver(uuid(id).version(), version);
}

bool core_uuid_time(const unsigned char* id, int64_t* unix_us) noexcept {
    const auto time = foreign::uuid_time(uuid(id));
    if (time) {
        *unix_us = time->time_since_epoch().count();
    }
    return time.has_value();
}
