#include "core/ids/public_ids.hpp"

#include "core/ids/base62.hpp"
#include "core/ids/ff1.hpp"
#include "core/ids/uuidv7.hpp"

namespace timeid::public_ids {
namespace {

constexpr int kMaskedVersion = 4;
constexpr int kBigintBits = 63;

Ff1 on_bits(Aes& aes, std::uint32_t count) {
    return {aes, 2, count, {}};
}

Ff1 on_digits(Aes& aes, std::size_t count, std::string_view tweak) {
    return {aes, base62::kRadix, static_cast<std::uint32_t>(count), tweak};
}

bool is_code_length(std::size_t length) noexcept {
    return length >= TIMEID_SHORT_CODE_MIN_LENGTH && length <= TIMEID_SHORT_CODE_MAX_LENGTH;
}

}  // namespace

TimeidStatus encode_short_code(Aes& aes, std::int64_t counter, int length, std::string_view tweak,
                               char* out) {
    const auto digits = static_cast<std::size_t>(length);
    const auto plain = static_cast<std::uint64_t>(counter);
    if (!is_code_length(digits)) {
        return TIMEID_BAD_LENGTH;
    }
    if (plain >= base62::power(digits)) {
        return TIMEID_OUT_OF_RANGE;
    }
    base62::encode(static_cast<std::uint64_t>(on_digits(aes, digits, tweak).encrypt(plain)), digits,
                   out);
    return TIMEID_OK;
}

Result<std::int64_t> decode_short_code(Aes& aes, std::string_view code, std::string_view tweak) {
    // One character past the longest code, so that a stray one there is named too.
    const TimeidOutcome checked = base62::check(code.substr(0, TIMEID_SHORT_CODE_MAX_LENGTH + 1));
    if (checked.status != TIMEID_OK) {
        return checked;
    }
    if (!is_code_length(code.size())) {
        return TIMEID_BAD_LENGTH;
    }
    return static_cast<std::int64_t>(
        on_digits(aes, code.size(), tweak).decrypt(base62::word_value(code)));
}

std::optional<Uuid> mask(Aes& aes, Uuid id) {
    if (id.version() != uuidv7::kVersion) {
        return std::nullopt;
    }
    return Uuid::with_payload(kMaskedVersion,
                              on_bits(aes, Uuid::kPayloadBits).encrypt(id.payload()));
}

std::optional<Uuid> unmask(Aes& aes, Uuid id) {
    if (id.version() != kMaskedVersion) {
        return std::nullopt;
    }
    return Uuid::with_payload(uuidv7::kVersion,
                              on_bits(aes, Uuid::kPayloadBits).decrypt(id.payload()));
}

std::optional<std::int64_t> mask(Aes& aes, std::int64_t id) {
    if (id < 0) {
        return std::nullopt;
    }
    return static_cast<std::int64_t>(on_bits(aes, kBigintBits).encrypt(static_cast<uint128>(id)));
}

std::optional<std::int64_t> unmask(Aes& aes, std::int64_t id) {
    if (id < 0) {
        return std::nullopt;
    }
    return static_cast<std::int64_t>(on_bits(aes, kBigintBits).decrypt(static_cast<uint128>(id)));
}

}  // namespace timeid::public_ids
