#include "bridge/ids/public_ids.h"

#include "bridge/support/convert.hpp"
#include "core/ids/public_ids.hpp"

using namespace timeid;
using namespace timeid::bridge;

namespace {

Aes& backend_aes() {
    // Never destroyed: at exit, OpenSSL may have been shut down first.
    static Aes* const aes = new Aes;
    return *aes;
}

template <class Call>
TimeidOutcome with_key(TimeidSlice key, Call call) noexcept {
    if (!Aes::is_key_size(key.size)) {
        return {TIMEID_BAD_KEY_SIZE, 0};
    }
    return guarded([&] {
        Aes& aes = backend_aes();
        aes.use_key(view(key));
        return call(aes);
    });
}

template <class Id, class Out>
TimeidOutcome apply_mask(TimeidSlice key, TimeidDirection direction, Id id, Out* out,
                         TimeidStatus refusal) noexcept {
    return with_key(key, [&](Aes& aes) {
        const bool done = deliver(
            direction == TIMEID_MASK ? public_ids::mask(aes, id) : public_ids::unmask(aes, id),
            out);
        return TimeidOutcome{done ? TIMEID_OK : refusal, 0};
    });
}

}  // namespace

TimeidOutcome core_short_code_encode(TimeidSlice key, int64_t counter, int length,
                                     TimeidSlice tweak, char* out) noexcept {
    return with_key(key, [&](Aes& aes) {
        return TimeidOutcome{public_ids::encode_short_code(aes, counter, length, view(tweak), out),
                             0};
    });
}

TimeidOutcome core_short_code_decode(TimeidSlice key, TimeidSlice code, TimeidSlice tweak,
                                     int64_t* out) noexcept {
    return with_key(key, [&](Aes& aes) {
        return deliver(public_ids::decode_short_code(aes, view(code), view(tweak)), out);
    });
}

TimeidOutcome core_mask_uuid(TimeidSlice key, TimeidDirection direction, const unsigned char* id,
                             unsigned char* out) noexcept {
    return apply_mask(key, direction, uuid(id), out, TIMEID_WRONG_VERSION);
}

TimeidOutcome core_mask_bigint(TimeidSlice key, TimeidDirection direction, int64_t id,
                               int64_t* out) noexcept {
    return apply_mask(key, direction, id, out, TIMEID_OUT_OF_RANGE);
}
