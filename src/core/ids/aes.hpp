#pragma once

#include <array>
#include <string_view>

#include "core/support/uuid.hpp"

struct evp_cipher_ctx_st;

namespace timeid {

/// OpenSSL's AES, one block at a time. It keeps one key schedule, because making one costs more
/// than a whole FF1 call. Methods throw CryptoError.
class Aes {
  public:
    Aes() = default;
    Aes(const Aes&) = delete;
    Aes& operator=(const Aes&) = delete;
    ~Aes() { forget_key(); }

    static constexpr bool is_key_size(std::size_t size) noexcept {
        return size == 16 || size == 24 || size == 32;
    }

    /// Wipes the previous key and its schedule, unless `key` is the same.
    void use_key(std::string_view key);

    /// Blocks are big-endian numbers.
    uint128 encrypt(uint128 block);

  private:
    void forget_key() noexcept;

    evp_cipher_ctx_st* context_ = nullptr;
    std::array<char, 32> key_{};
    std::size_t key_size_ = 0;
};

}  // namespace timeid
