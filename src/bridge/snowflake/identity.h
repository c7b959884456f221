#ifndef TIMEID_BRIDGE_SNOWFLAKE_IDENTITY_H
#define TIMEID_BRIDGE_SNOWFLAKE_IDENTITY_H

#include "bridge/support/api.h"

CORE_API bool core_parse_number(const char* text, int* number) CORE_NOEXCEPT;

CORE_API TimeidIdentity core_identity_resolve(const TimeidIdentityText* text,
                                              const TimeidOrigin* origin) CORE_NOEXCEPT;

#endif
