#include "core/ids/epoch_text.hpp"

#include <algorithm>
#include <charconv>

#include "core/support/alphabet.hpp"

namespace timeid {
namespace {

using namespace std::chrono;

/// Takes fields off the front of a text, and remembers whether one was malformed.
struct Reader {
    std::string_view rest;
    bool is_valid = true;

    bool skip_one_of(std::string_view characters) noexcept {
        const bool found = !rest.empty() && characters.find(rest[0]) != std::string_view::npos;
        rest.remove_prefix(found ? 1 : 0);
        return found;
    }

    std::size_t digits_ahead() const noexcept {
        return std::min(kDecimal.find_invalid(rest), rest.size());
    }

    int field(std::size_t digits, int max) noexcept {
        int value = 0;
        const std::size_t present = std::min(digits, digits_ahead());
        std::from_chars(rest.data(), rest.data() + present, value);
        rest.remove_prefix(present);
        is_valid = is_valid && present == digits && value <= max;
        return value;
    }

    int field_after(std::string_view separators, int max) noexcept {
        is_valid = skip_one_of(separators) && is_valid;
        return field(2, max);
    }
};

sys_days read_date(Reader& in) noexcept {
    const year_month_day date{year{in.field(4, 9999)},
                              month{static_cast<unsigned>(in.field_after("-", 12))},
                              day{static_cast<unsigned>(in.field_after("-", 31))}};
    in.is_valid = in.is_valid && date.ok();
    return date.ok() ? sys_days{date} : sys_days{};
}

milliseconds read_time(Reader& in) noexcept {
    if (in.rest.size() < 4 || in.rest[3] != ':' || !in.skip_one_of("Tt ")) {
        return {};
    }
    milliseconds time = hours{in.field(2, 23)};
    time += minutes{in.field_after(":", 59)};
    if (in.skip_one_of(":")) {
        time += seconds{in.field(2, 59)};
        if (in.skip_one_of(".")) {
            // Below the millisecond, only zeros.
            for (int unit = 100; in.digits_ahead() > 0; unit /= 10) {
                time += milliseconds{unit * in.field(1, unit > 0 ? 9 : 0)};
            }
        }
    }
    return time;
}

minutes read_offset(Reader& in) noexcept {
    in.rest = trim(in.rest);
    if (in.rest.empty() || in.skip_one_of("Zz")) {
        return {};
    }
    if (equals_in_any_case(in.rest, "utc")) {
        in.rest = {};
        return {};
    }
    const int sign = in.rest.starts_with('-') ? -1 : 1;
    minutes offset = hours{in.field_after("+-", 15)};
    if (in.skip_one_of(":") || !in.rest.empty()) {
        offset += minutes{in.field(2, 59)};
    }
    return sign * offset;
}

}  // namespace

std::optional<Instant> parse_epoch(std::string_view text) noexcept {
    constexpr std::size_t kLongest = 64;
    Reader in{trim(text)};
    if (in.rest.size() > kLongest) {
        return std::nullopt;
    }
    if (const std::size_t digits = in.digits_ahead(); digits == in.rest.size()) {
        std::int64_t unix_time = 0;
        std::from_chars(in.rest.data(), in.rest.data() + digits, unix_time);
        // Fewer digits are seconds or 20200101, and more are microseconds or 20200101000000.
        const bool is_plausible = in.rest == "0" || digits == 12 || digits == 13;
        return is_plausible ? std::optional{instant(unix_time)} : std::nullopt;
    }
    Instant epoch = read_date(in);
    epoch += read_time(in);
    epoch -= read_offset(in);
    return in.is_valid && in.rest.empty() ? std::optional{epoch} : std::nullopt;
}

}  // namespace timeid
