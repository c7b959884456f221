#include "core/ids/aes.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <algorithm>

#include "core/support/result.hpp"

namespace timeid {

void Aes::use_key(std::string_view key) {
    if (!is_key_size(key.size())) {
        throw CryptoError("AES key size");
    }
    if (key.size() == key_size_ && CRYPTO_memcmp(key.data(), key_.data(), key_size_) == 0) {
        return;
    }

    forget_key();
    const EVP_CIPHER* cipher = key.size() == 16   ? EVP_aes_128_ecb()
                               : key.size() == 24 ? EVP_aes_192_ecb()
                                                  : EVP_aes_256_ecb();
    context_ = EVP_CIPHER_CTX_new();
    if (context_ == nullptr ||
        EVP_EncryptInit_ex(context_, cipher, nullptr,
                           reinterpret_cast<const unsigned char*>(key.data()), nullptr) != 1) {
        throw CryptoError("AES key schedule");
    }
    std::ranges::copy(key, key_.begin());
    key_size_ = key.size();
}

uint128 Aes::encrypt(uint128 block) {
    std::array<unsigned char, sizeof block> bytes{};
    store_big_endian(block, bytes.data());
    // Not EVP_EncryptUpdate, whose buffering for partial blocks costs as much as the block.
    if (key_size_ == 0 || EVP_Cipher(context_, bytes.data(), bytes.data(), bytes.size()) <= 0) {
        throw CryptoError("AES");
    }
    return load_big_endian(bytes.data());
}

void Aes::forget_key() noexcept {
    EVP_CIPHER_CTX_free(context_);  // OpenSSL wipes the schedule
    context_ = nullptr;
    OPENSSL_cleanse(key_.data(), key_.size());
    key_size_ = 0;
}

}  // namespace timeid
