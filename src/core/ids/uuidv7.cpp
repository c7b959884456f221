#include "core/ids/uuidv7.hpp"

#include <openssl/evp.h>

#include <array>

#include "core/support/result.hpp"

namespace timeid::uuidv7 {

std::optional<Uuid> shift(Uuid id, microseconds distance) noexcept {
    const int128 ticks = static_cast<int128>(id.payload() >> kRandomBits) +
                         int128{distance.count()} * (1 << kFractionBits) / 1000;
    if (ticks < 0 || ticks >> (Uuid::kPayloadBits - kRandomBits) != 0) {
        return std::nullopt;
    }
    return Uuid::with_payload(kVersion, static_cast<uint128>(ticks) << kRandomBits |
                                            (id.payload() & low_bits(kRandomBits)));
}

std::optional<Uuid> derive(Instant time, std::string_view key) {
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
    if (EVP_Digest(key.data(), key.size(), digest.data(), nullptr, EVP_sha256(), nullptr) != 1) {
        throw CryptoError("SHA-256");
    }
    // The digest's first ten bytes take the place of a UUID's last ten.
    return make(time, Uuid{load_big_endian(digest.data()) >> 48}.payload());
}

}  // namespace timeid::uuidv7
