// Gives one input to every decoder. What a decoder accepts must encode back to the same text, and
// what it refuses must be blamed on a character that is there.
#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <stdexcept>
#include <string>

#include "core/ids/base62.hpp"
#include "core/ids/base62_big.hpp"
#include "core/ids/epoch_text.hpp"
#include "core/ids/foreign.hpp"
#include "core/ids/id_text.hpp"
#include "core/ids/public_ids.hpp"
#include "core/ids/ulid.hpp"
#include "core/snowflake/identity.hpp"

namespace timeid::fuzz {

inline void require(bool holds, const char* what) {
    if (!holds) {
        throw std::logic_error(what);
    }
}

template <class T>
bool accepted(const Result<T>& result, std::string_view text) {
    require(
        result.outcome().status != TIMEID_BAD_CHARACTER || result.outcome().offset < text.size(),
        "offset");
    return static_cast<bool>(result);
}

inline std::string_view unpadded(std::string_view code) {
    return code.substr(std::min(code.find_first_not_of('0'), code.size()));
}

inline void check_base62(std::string_view text) {
    if (const auto number = base62::decode(text); accepted(number, text)) {
        std::string code(std::max<std::size_t>(text.size(), TIMEID_BASE62_BIGINT_DIGITS), '?');
        code.resize(base62::encode(*number, text.size(), code.data()));
        require(*number >= 0 && code == text, "bigint");
    }
    if (const auto id = base62::decode_uuid(text); accepted(id, text)) {
        std::array<char, TIMEID_BASE62_UUID_DIGITS> code{};
        base62::encode_uuid(*id, code);
        require(unpadded({code.data(), code.size()}) == unpadded(text), "uuid");
    }
    if (const auto decimal = base62::decode_decimal(text); accepted(decimal, text)) {
        require(unpadded(*base62::encode_decimal(*decimal)) == unpadded(text), "decimal");
        require(decimal->size() <= 2 * text.size(), "the room that src/pg allows");
    }
    if (const auto bytes = base62::decode_bytes(text); accepted(bytes, text)) {
        require(*base62::encode_bytes(*bytes) == text, "bytes");
    }
}

inline void check_base32(std::string_view text) {
    if (const auto id = ulid::decode(text); accepted(id, text)) {
        std::array<char, TIMEID_ULID_DIGITS> code{};
        ulid::encode(*id, code);
        require(std::ranges::equal(code, text, {}, {}, [](char c) { return std::toupper(c); }),
                "ULID");
    }
    if (const auto decoded = type_id::decode(text); accepted(decoded, text)) {
        std::string code(decoded->prefix.size() + 1 + TIMEID_ULID_DIGITS, '?');
        code.resize(type_id::encode(*decoded, code.data()));
        require(code == text, "TypeID");
    }
}

/// The text up to a colon is the code, and the rest the tweak.
inline void check_short_code(Aes& aes, std::string_view text) {
    const std::string_view code = text.substr(0, text.find(':'));
    const std::string_view tweak = text.substr(code.size());
    if (const auto counter = public_ids::decode_short_code(aes, code, tweak);
        accepted(counter, code)) {
        std::array<char, TIMEID_BASE62_BIGINT_DIGITS> again{};
        const TimeidStatus status = public_ids::encode_short_code(
            aes, *counter, static_cast<int>(code.size()), tweak, again.data());
        require(status == TIMEID_OK && std::string_view(again.data(), code.size()) == code, "code");
    }
}

inline void check_id(Aes& aes, std::string_view text) {
    const auto id = parse_id(text);
    if (!accepted(id, text)) {
        return;
    }
    std::visit(
        [&](auto value) {
            const auto plain = public_ids::unmask(aes, value);
            require(!plain || public_ids::mask(aes, *plain) == value, "mask");
        },
        *id);
    if (const auto* uuid = std::get_if<Uuid>(&*id)) {
        require(!foreign::uuid_time(*uuid) || uuid->version(), "time without a version");
        return;
    }
    const std::int64_t number = std::get<std::int64_t>(*id);
    for (const foreign::Layout& layout : foreign::kLayouts) {
        require(foreign::unpack(layout, number).has_value() == (number >= 0), layout.name);
    }
}

/// Throws std::logic_error, naming the broken property.
inline void check_every_decoder(std::string_view text) {
    Aes aes;
    aes.use_key("sixteen byte key");
    check_base62(text);
    check_base32(text);
    check_short_code(aes, text);
    check_id(aes, text);
    require(identity::parse_number(text).value_or(0) >= 0, "setting");
    require(identity::parse_ordinal(text).value_or(0) >= 0, "ordinal");
    require(!foreign::parse_layout(text) || !text.empty(), "layout");
    require(!parse_epoch(text) || !text.empty(), "epoch");
}

}  // namespace timeid::fuzz
