// FF1 format-preserving encryption (NIST SP 800-38G, algorithms 7 and 8).
#pragma once

#include <cstdint>
#include <string_view>

#include "core/ids/aes.hpp"

namespace timeid {

/// A permutation of the numbers that have `length` digits in `radix`, leading zeros included.
/// Each half of the digits must be worth less than 2^63. Methods throw CryptoError.
class Ff1 {
  public:
    Ff1(Aes& aes, std::uint32_t radix, std::uint32_t length, std::string_view tweak);

    uint128 encrypt(uint128 plain) const;
    uint128 decrypt(uint128 cipher) const;

  private:
    static constexpr int kRounds = 10;

    /// radix^m: even rounds change the left half, odd ones the right.
    std::uint64_t modulus(int round) const noexcept {
        return round % 2 == 0 ? left_modulus_ : right_modulus_;
    }

    /// The standard's y, modulo radix^m.
    std::uint64_t round_value(int round, std::uint64_t half) const;

    Aes& aes_;
    std::uint64_t left_modulus_;
    std::uint64_t right_modulus_;
    int half_bytes_;      ///< the standard's b
    uint128 last_block_;  ///< the CBC-MAC's last input, but for the round number and the half
};

}  // namespace timeid
