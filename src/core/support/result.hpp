#pragma once

#include <cstddef>
#include <stdexcept>
#include <utility>

#include "core/support/status.h"

namespace timeid {

/// A value, or why there is none. Bad input is a Result, never an exception.
template <class T>
class [[nodiscard]] Result {
  public:
    constexpr Result(T value) : value_(std::move(value)) {}
    constexpr Result(TimeidOutcome failure) : outcome_(failure) {}
    constexpr Result(TimeidStatus failure) : outcome_{failure, 0} {}

    constexpr explicit operator bool() const noexcept { return outcome_.status == TIMEID_OK; }
    constexpr const T& operator*() const noexcept { return value_; }
    constexpr const T* operator->() const noexcept { return &value_; }
    constexpr TimeidOutcome outcome() const noexcept { return outcome_; }

  private:
    T value_{};
    TimeidOutcome outcome_{TIMEID_OK, 0};
};

constexpr TimeidOutcome bad_character_at(std::size_t offset) noexcept {
    return {TIMEID_BAD_CHARACTER, static_cast<uint32_t>(offset)};
}

/// OpenSSL refused a call that no input of ours can make it refuse.
class CryptoError : public std::runtime_error {
  public:
    using std::runtime_error::runtime_error;
};

}  // namespace timeid
