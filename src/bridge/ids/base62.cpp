#include "bridge/ids/base62.h"

#include "bridge/support/convert.hpp"
#include "core/ids/base62.hpp"
#include "core/ids/base62_big.hpp"

using namespace timeid;
using namespace timeid::bridge;

size_t core_base62_encode(uint64_t value, size_t min_width, char* out) noexcept {
    return base62::encode(value, min_width, out);
}

TimeidOutcome core_base62_decode(TimeidSlice code, int64_t* out) noexcept {
    return deliver(base62::decode(view(code)), out);
}

void core_base62_encode_uuid(const unsigned char* id, char* out) noexcept {
    base62::encode_uuid(uuid(id), room<TIMEID_BASE62_UUID_DIGITS>(out));
}

TimeidOutcome core_base62_decode_uuid(TimeidSlice code, unsigned char* out) noexcept {
    return deliver(base62::decode_uuid(view(code)), out);
}

TimeidOutcome core_base62_encode_decimal(TimeidSlice decimal, TimeidBuffer* out) noexcept {
    return guarded([&] { return deliver(base62::encode_decimal(view(decimal)), out); });
}

TimeidOutcome core_base62_decode_decimal(TimeidSlice code, TimeidBuffer* out) noexcept {
    return guarded([&] { return deliver(base62::decode_decimal(view(code)), out); });
}

TimeidOutcome core_base62_encode_bytes(TimeidSlice bytes, TimeidBuffer* out) noexcept {
    return guarded([&] { return deliver(base62::encode_bytes(view(bytes)), out); });
}

TimeidOutcome core_base62_decode_bytes(TimeidSlice code, TimeidBuffer* out) noexcept {
    return guarded([&] { return deliver(base62::decode_bytes(view(code)), out); });
}

TimeidOutcome core_base62_encode_fixed_width(TimeidSlice bytes, TimeidBuffer* out) noexcept {
    return guarded([&] { return deliver(base62::encode_fixed_width(view(bytes)), out); });
}
