// ULID and TypeID: a UUID's 128 bits as 26 digits of Crockford's base32.
#pragma once

#include <span>
#include <string_view>

#include "core/support/instant.hpp"
#include "core/support/limits.h"
#include "core/support/result.hpp"
#include "core/support/uuid.hpp"

namespace timeid::ulid {

void encode(Uuid id, std::span<char, TIMEID_ULID_DIGITS> out) noexcept;

/// Either letter case.
Result<Uuid> decode(std::string_view code) noexcept;

/// The first 48 bits, whatever the rest are.
constexpr Instant time_of(Uuid id) noexcept {
    return instant(static_cast<std::int64_t>(id.bits >> 80));
}

}  // namespace timeid::ulid

namespace timeid::type_id {

struct TypeId {
    std::string_view prefix;
    Uuid id;
};

/// Up to 63 of a-z and '_', with a letter at both ends; or nothing. TIMEID_PREFIX_TOO_LONG if too
/// long.
TimeidOutcome check_prefix(std::string_view prefix) noexcept;

/// Takes a checked prefix, and returns the length. `out` has room for it and 27 more.
std::size_t encode(const TypeId& type_id, char* out) noexcept;

/// Lower case only, as the specification demands.
Result<TypeId> decode(std::string_view code) noexcept;

}  // namespace timeid::type_id
