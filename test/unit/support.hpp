#pragma once

#include <gtest/gtest.h>

#include <random>
#include <string>

#include "core/support/instant.hpp"
#include "core/support/uuid.hpp"

namespace timeid {

using namespace std::chrono_literals;

/// 2025-01-15 10:30 UTC
inline constexpr Instant kSomeTime{1'736'937'000'000ms};

/// Seeded, and without the standard distributions, so a failure repeats on any machine.
class Random {
  public:
    explicit Random(std::uint64_t seed) : engine_(seed) {}

    std::uint64_t word() { return engine_(); }
    int below(int limit) { return static_cast<int>(word() % static_cast<std::uint64_t>(limit)); }

    /// Every length up to `max_bits` is equally likely.
    uint128 number(int max_bits) {
        const uint128 high = word();
        return (high << 64 | word()) >> (127 - below(max_bits));
    }

    std::string bytes(int count) {
        std::string bytes;
        while (count-- > 0) {
            bytes.push_back(static_cast<char>(word()));
        }
        return bytes;
    }

  private:
    std::mt19937_64 engine_;
};

inline std::string from_hex(const std::string& hex) {
    std::string bytes;
    for (std::size_t offset = 0; offset < hex.size(); offset += 2) {
        bytes.push_back(static_cast<char>(std::stoi(hex.substr(offset, 2), nullptr, 16)));
    }
    return bytes;
}

constexpr Uuid uuid_of(std::uint64_t high, std::uint64_t low) {
    return {uint128{high} << 64 | low};
}

}  // namespace timeid
