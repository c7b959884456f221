#include "bridge/parse.h"

#include "bridge/convert.hpp"
#include "core/parse.hpp"

using namespace timeid;
using namespace timeid::bridge;

TimeidStatus core_snowflake_parse(int64_t id, TimeidSlice layout,
                                  TimeidForeignParts* out) noexcept {
    const parse::Layout* found = parse::find_layout(view(layout));
    if (found == nullptr) {
        return TIMEID_BAD_OPTION;
    }
    const auto parts = parse::read(*found, id);
    if (!parts) {
        return TIMEID_OUT_OF_RANGE;
    }
    *out = {unix_ms(parts->time), parts->node.has_value(), parts->node.value_or(0),
            parts->sequence};
    return TIMEID_OK;
}

const char* core_layout_name(size_t index) noexcept {
    return index < parse::kLayouts.size() ? parse::kLayouts[index].name : nullptr;
}

bool core_uuid_version(const unsigned char* id, int* version) noexcept {
    return deliver(uuid(id).version(), version);
}

bool core_uuid_time(const unsigned char* id, int64_t* unix_us) noexcept {
    const auto time = parse::uuid_time(uuid(id));
    if (time) {
        *unix_us = time->time_since_epoch().count();
    }
    return time.has_value();
}
