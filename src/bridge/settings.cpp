#include "bridge/settings.h"

#include "bridge/convert.hpp"
#include "core/settings.hpp"

using namespace timeid;
using namespace timeid::bridge;

bool core_parse_number(const char* text, int* number) noexcept {
    return deliver(settings::parse_number(text), number);
}

bool core_parse_ordinal(const char* name, int* ordinal) noexcept {
    return deliver(settings::parse_ordinal(name), ordinal);
}
