#include "bridge/snowflake/identity.h"

#include "bridge/support/convert.hpp"
#include "core/snowflake/identity.hpp"

using namespace timeid;
using namespace timeid::bridge;

bool core_parse_number(const char* text, int* number) noexcept {
    return deliver(identity::parse_number(text), number);
}

TimeidIdentity core_identity_resolve(const TimeidIdentityText* text,
                                     const TimeidOrigin* origin) noexcept {
    return identity::resolve(*text, *origin);
}
