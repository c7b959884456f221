// What the bridge's sources share: conversions, the clock, and the barrier against exceptions.
#pragma once

#include <algorithm>
#include <ctime>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "bridge/support/api.h"
#include "core/support/instant.hpp"
#include "core/support/result.hpp"
#include "core/support/uuid.hpp"

namespace timeid::bridge {

inline std::string_view view(TimeidSlice slice) noexcept {
    return {slice.data, slice.size};
}

template <std::size_t Size>
std::span<char, Size> room(char* out) noexcept {
    return std::span<char, Size>{out, Size};
}

inline Uuid uuid(const unsigned char* bytes) noexcept {
    return {load_big_endian(bytes)};
}

/// Not system_clock: some builds of libstdc++ make a system call where libc does not.
inline ClockReading read_clock() noexcept {
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    return ClockReading{std::chrono::seconds{now.tv_sec} + nanoseconds{now.tv_nsec}};
}

/// Never goes back, whatever the clock does.
inline milliseconds read_uptime() noexcept {
    return std::chrono::floor<milliseconds>(std::chrono::steady_clock::now().time_since_epoch());
}

inline void store(Uuid id, unsigned char* out) noexcept {
    store_big_endian(id.bits, out);
}

template <class T>
void store(const T& value, T* out) noexcept {
    *out = value;
}

inline void store(Instant time, std::int64_t* out) noexcept {
    *out = unix_ms(time);
}

template <class T, class Out>
bool deliver(const std::optional<T>& value, Out* out) noexcept {
    if (value) {
        store(*value, out);
    }
    return value.has_value();
}

template <class T, class Out>
TimeidOutcome deliver(const Result<T>& result, Out* out) noexcept {
    if (result) {
        store(*result, out);
    }
    return result.outcome();
}

inline TimeidOutcome deliver(const Result<std::string>& result, TimeidBuffer* out) noexcept {
    if (result) {
        if (result->size() > out->size) {
            return {TIMEID_OVER_LIMIT, 0};
        }
        std::ranges::copy(*result, out->data);
        out->size = result->size();
    }
    return result.outcome();
}

/// Runs core code that may throw.
template <class Call>
TimeidOutcome guarded(Call call) noexcept {
    try {
        return call();
    } catch (const std::bad_alloc&) {
        return {TIMEID_OUT_OF_MEMORY, 0};
    } catch (const CryptoError&) {
        return {TIMEID_CRYPTO_FAILURE, 0};
    } catch (...) {
        return {TIMEID_INTERNAL_ERROR, 0};
    }
}

}  // namespace timeid::bridge
