#include "core/snowflake/identity.hpp"

#include <algorithm>
#include <charconv>

#include "core/support/alphabet.hpp"

namespace timeid::identity {
namespace {

std::optional<int> parse_digits(std::string_view digits) noexcept {
    int number = 0;
    if (kDecimal.find_invalid(digits) != std::string_view::npos ||
        std::from_chars(digits.data(), digits.data() + digits.size(), number).ec != std::errc{}) {
        return std::nullopt;
    }
    return number;
}

bool is_letter(char c) noexcept {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

constexpr int kWorkerIds = TIMEID_MAX_WORKER_ID + 1;

std::optional<int> number_within(const char* text, int min, int max) noexcept {
    const auto number = parse_number(text);
    return number >= min && number <= max ? number : std::nullopt;
}

std::optional<int> parse_worker_id(const char* text) noexcept {
    return number_within(text, 0, TIMEID_MAX_WORKER_ID);
}

std::optional<int> parse_worker_count(const char* text) noexcept {
    return number_within(text, 1, kWorkerIds);
}

std::optional<std::int64_t> worker_from_variable(const char* variable, int count) noexcept {
    if (const auto ordinal = parse_ordinal(variable)) {
        return std::int64_t{*ordinal} * count;
    }
    return parse_worker_id(variable);
}

bool can_meet(const TimeidStoredSetting& a, const TimeidStoredSetting& b) noexcept {
    const auto overlap = [](std::uint32_t x, std::uint32_t y) {
        return x == y || x == 0 || y == 0;
    };
    return overlap(a.database, b.database) && overlap(a.role, b.role);
}

void add_range(WorkerSet& workers, std::optional<std::int64_t> first, int count) noexcept {
    if (first && *first < kWorkerIds) {
        workers |= ~WorkerSet{} >> (kWorkerIds - count) << static_cast<std::size_t>(*first);
    }
}

}  // namespace

std::optional<int> parse_number(std::string_view text) noexcept {
    return parse_digits(trim(text));
}

std::optional<int> parse_ordinal(std::string_view name) noexcept {
    name = trim(name);
    const std::size_t dash = name.rfind('-');
    // Without a letter it is no name, but a negative number or a range such as "0-15".
    if (dash == std::string_view::npos || std::ranges::none_of(name.substr(0, dash), is_letter)) {
        return std::nullopt;
    }
    return parse_digits(name.substr(dash + 1));
}

int default_worker(const TimeidOrigin& origin, int count) noexcept {
    constexpr int kChoices = kWorkerIds / 2;
    constexpr int kLeast = kWorkerIds / 4;
    if (count > kChoices) {
        return (kWorkerIds - count) / 2;
    }
    // Odd steps, not a hash: a nearby timeline or port then never gets the same id, nor a near one.
    const std::uint64_t place = origin.machine + std::uint64_t{317} * origin.timeline +
                                149 * static_cast<std::uint64_t>(origin.port);
    return kLeast + std::min(static_cast<int>(place % kChoices), kChoices - count);
}

TimeidIdentity resolve(const TimeidIdentityText& text, const TimeidOrigin& origin) noexcept {
    TimeidIdentity identity{TIMEID_IDENTITY_OK, TIMEID_WORKER_BY_DEFAULT, 0, 0, 1};
    const auto failing = [&](TimeidIdentityStatus status) {
        identity.status = status;
        return identity;
    };

    const auto count = text.worker_count != nullptr ? parse_worker_count(text.worker_count) : 1;
    if (!count) {
        return failing(TIMEID_BAD_WORKER_COUNT);
    }
    identity.worker_count = *count;

    std::optional<std::int64_t> first = default_worker(origin, *count);
    if (text.worker_id != nullptr) {
        identity.source = TIMEID_WORKER_FROM_SETTING;
        first = parse_worker_id(text.worker_id);
    } else if (text.worker_variable != nullptr) {
        identity.source = TIMEID_WORKER_FROM_ENVIRONMENT;
        first = worker_from_variable(text.worker_variable, *count);
    }
    if (!first) {
        return failing(text.worker_id != nullptr ? TIMEID_BAD_WORKER_ID
                                                 : TIMEID_BAD_WORKER_VARIABLE);
    }
    identity.worker_id = *first;
    if (*first + *count > kWorkerIds) {
        return failing(TIMEID_WORKERS_RUN_OUT);
    }

    const char* region_text = text.region_id != nullptr ? text.region_id : text.region_variable;
    const auto region =
        region_text != nullptr ? number_within(region_text, 0, TIMEID_MAX_REGION_ID) : 0;
    if (!region) {
        return failing(text.region_id != nullptr ? TIMEID_BAD_REGION_ID
                                                 : TIMEID_BAD_REGION_VARIABLE);
    }
    identity.region_id = *region;
    return identity;
}

WorkerSet possible_workers(const TimeidSettings& own, const char* worker_variable,
                           const TimeidOrigin& origin,
                           std::span<const TimeidStoredSetting> stored) noexcept {
    const bool has_default =
        worker_variable == nullptr && std::ranges::none_of(stored, [](const auto& setting) {
            return !setting.is_count && setting.database == 0 && setting.role == 0;
        });

    WorkerSet workers;
    const auto add_count = [&](int count, const TimeidStoredSetting& scope) {
        add_range(workers, own.worker_id, count);
        if (worker_variable != nullptr) {
            add_range(workers, worker_from_variable(worker_variable, count), count);
        } else if (has_default) {
            add_range(workers, default_worker(origin, count), count);
        }
        for (const TimeidStoredSetting& first : stored) {
            if (!first.is_count && can_meet(first, scope)) {
                add_range(workers, parse_worker_id(first.value), count);
            }
        }
    };

    // Our own values may come from the command line, and so be everyone's.
    add_count(1, {});
    add_count(own.worker_count, {});
    for (const TimeidStoredSetting& setting : stored) {
        if (const auto count = parse_worker_count(setting.value); count && setting.is_count) {
            add_count(*count, setting);
        }
    }
    return workers;
}

}  // namespace timeid::identity
