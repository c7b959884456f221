// The core alone, without the executor around it: for tuning one function at a time.
#include <benchmark/benchmark.h>

#include <array>
#include <atomic>
#include <memory>

#include "bridge/support/convert.hpp"
#include "core/ids/base62.hpp"
#include "core/ids/uuidv7.hpp"
#include "core/snowflake/generator.hpp"
#include "core/snowflake/horizon.hpp"

namespace timeid {
namespace {

constexpr std::int64_t kSnowflake = 7234567890123456789;

template <class Call>
void repeat(benchmark::State& state, Call call) {
    while (state.KeepRunning()) {
        benchmark::DoNotOptimize(call());
    }
}

void read_clock(benchmark::State& state) {
    repeat(state, bridge::read_clock);
}
BENCHMARK(read_clock);

void uuidv7_next(benchmark::State& state) {
    uuidv7::Generator generator;
    std::uint64_t random = 1;
    repeat(state, [&] { return generator.next(bridge::read_clock(), random *= kSnowflake); });
}
BENCHMARK(uuidv7_next);

void snowflake_claim(benchmark::State& state) {
    const auto generator = std::make_unique<snowflake::Generator>();
    repeat(state, [&] { return generator->claim({0, 0, 64, 0}, bridge::read_clock); });
}
BENCHMARK(snowflake_claim);

// What a commit does under the horizon's lock. The threads take strict turns, so with two, each
// finds the lock and the history in the other's cache, as on a busy server.
void horizon_commit(benchmark::State& state) {
    static horizon::History history;
    alignas(64) static std::atomic<int> turn{0};
    while (state.KeepRunning()) {
        while (turn.load() != state.thread_index()) {
        }
        history.add({history.position(), kSnowflake, 1}, 0);
        turn.store((state.thread_index() + 1) % state.threads());
    }
}
BENCHMARK(horizon_commit)->Threads(1)->Threads(2)->UseRealTime();

void base62_encode(benchmark::State& state) {
    std::array<char, TIMEID_BASE62_BIGINT_DIGITS> code{};
    repeat(state, [&] { return base62::encode(kSnowflake, 7, code.data()); });
}
BENCHMARK(base62_encode);

void base62_decode(benchmark::State& state) {
    repeat(state, [] { return base62::decode("8cQOeier2qT"); });
}
BENCHMARK(base62_decode);

}  // namespace
}  // namespace timeid
