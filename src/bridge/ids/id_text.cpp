#include "bridge/ids/id_text.h"

#include "bridge/support/convert.hpp"
#include "core/ids/id_text.hpp"

using namespace timeid;
using namespace timeid::bridge;

TimeidOutcome core_parse_id(TimeidSlice text, TimeidAnyId* out) noexcept {
    const Result<AnyId> id = parse_id(view(text));
    if (const auto* as_uuid = std::get_if<Uuid>(&*id)) {
        out->is_uuid = true;
        store(*as_uuid, out->uuid);
    } else if (const auto* as_number = std::get_if<std::int64_t>(&*id)) {
        out->is_uuid = false;
        out->number = *as_number;
    }
    return id.outcome();
}

bool core_is_rounded_number(TimeidSlice text) noexcept {
    return is_rounded_number(view(text));
}
