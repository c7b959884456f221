// Short codes and masks: which bits or digits FF1 is applied to. What users store depends on every
// choice here. `aes` has its key; the functions throw CryptoError.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/ids/aes.hpp"
#include "core/support/result.hpp"

namespace timeid::public_ids {

/// Radix 62 on the counter's zero-padded digits. `out` has room for TIMEID_BASE62_BIGINT_DIGITS.
TimeidStatus encode_short_code(Aes& aes, std::int64_t counter, int length, std::string_view tweak,
                               char* out);

Result<std::int64_t> decode_short_code(Aes& aes, std::string_view code, std::string_view tweak);

/// Radix 2 on the 122 payload bits. Empty unless the id is a v7 to mask, or a v4 to unmask.
std::optional<Uuid> mask(Aes& aes, Uuid id);
std::optional<Uuid> unmask(Aes& aes, Uuid id);

/// Radix 2 on 63 bits. Empty for a negative id.
std::optional<std::int64_t> mask(Aes& aes, std::int64_t id);
std::optional<std::int64_t> unmask(Aes& aes, std::int64_t id);

}  // namespace timeid::public_ids
