// Base62 for values of up to TIMEID_BASE62_MAX_BYTES. These functions allocate.
#pragma once

#include <string>
#include <string_view>

#include "core/support/result.hpp"

namespace timeid::base62 {

/// Anything but plain decimal digits is out of range: a sign, a fraction, NaN.
Result<std::string> encode_decimal(std::string_view decimal);

Result<std::string> decode_decimal(std::string_view code);

/// Big-endian, with one '0' for each leading zero byte.
Result<std::string> encode_bytes(std::string_view bytes);

Result<std::string> decode_bytes(std::string_view code);

/// Padded to the width of the greatest value that has as many bytes.
Result<std::string> encode_fixed_width(std::string_view bytes);

}  // namespace timeid::base62
