#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>

namespace timeid {

__extension__ using uint128 = unsigned __int128;
__extension__ using int128 = __int128;

constexpr uint128 low_bits(int count) noexcept {
    return (uint128{1} << count) - 1;
}

/// Converts in either direction.
constexpr std::uint64_t big_endian(std::uint64_t value) noexcept {
    return std::endian::native == std::endian::big ? value : __builtin_bswap64(value);
}

inline uint128 load_big_endian(const unsigned char* bytes) noexcept {
    std::uint64_t high = 0;
    std::uint64_t low = 0;
    std::memcpy(&high, bytes, sizeof high);
    std::memcpy(&low, bytes + sizeof high, sizeof low);
    return uint128{big_endian(high)} << 64 | big_endian(low);
}

inline void store_big_endian(uint128 value, unsigned char* bytes) noexcept {
    const std::uint64_t high = big_endian(static_cast<std::uint64_t>(value >> 64));
    const std::uint64_t low = big_endian(static_cast<std::uint64_t>(value));
    std::memcpy(bytes, &high, sizeof high);
    std::memcpy(bytes + sizeof high, &low, sizeof low);
}

/// A UUID as one number, which orders as PostgreSQL orders its bytes.
struct Uuid {
    static constexpr int kPayloadBits = 122;

    uint128 bits = 0;

    /// Spreads a payload around the version and variant fields (RFC 9562, 4.1 and 4.2).
    static constexpr Uuid with_payload(int version, uint128 payload) noexcept {
        return {(payload >> 74) << 80 | static_cast<uint128>(version) << 76 |
                (payload >> 62 & low_bits(12)) << 64 | uint128{0b10} << 62 |
                (payload & low_bits(62))};
    }

    /// The bits that are neither version nor variant, closed up.
    constexpr uint128 payload() const noexcept {
        return (bits >> 80) << 74 | (bits >> 64 & low_bits(12)) << 62 | (bits & low_bits(62));
    }

    /// Only the RFC's own variant has a version; nil and max have none.
    constexpr std::optional<int> version() const noexcept {
        if ((bits >> 62 & 0b11) != 0b10) {
            return std::nullopt;
        }
        return static_cast<int>(bits >> 76 & 0xF);
    }

    friend constexpr bool operator==(Uuid, Uuid) = default;
};

}  // namespace timeid
