#include "bridge/ids/ulid.h"

#include "bridge/support/convert.hpp"
#include "core/ids/ulid.hpp"

using namespace timeid;
using namespace timeid::bridge;

void core_ulid_encode(const unsigned char* id, char* out) noexcept {
    ulid::encode(uuid(id), room<TIMEID_ULID_DIGITS>(out));
}

TimeidOutcome core_ulid_decode(TimeidSlice code, unsigned char* out) noexcept {
    return deliver(ulid::decode(view(code)), out);
}

TimeidOutcome core_typeid_check_prefix(TimeidSlice prefix) noexcept {
    return type_id::check_prefix(view(prefix));
}

size_t core_typeid_encode(TimeidSlice prefix, const unsigned char* id, char* out) noexcept {
    return type_id::encode({view(prefix), uuid(id)}, out);
}

TimeidOutcome core_typeid_decode(TimeidSlice code, TimeidSlice* prefix,
                                 unsigned char* out) noexcept {
    const Result<type_id::TypeId> decoded = type_id::decode(view(code));
    if (decoded) {
        *prefix = {decoded->prefix.data(), decoded->prefix.size()};
        store(decoded->id, out);
    }
    return decoded.outcome();
}

int64_t core_ulid_time(const unsigned char* id) noexcept {
    return unix_ms(ulid::time_of(uuid(id)));
}
