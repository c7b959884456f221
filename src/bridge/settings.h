#ifndef TIMEID_BRIDGE_SETTINGS_H
#define TIMEID_BRIDGE_SETTINGS_H

#include "bridge/api.h"

CORE_API bool core_parse_number(const char* text, int* number) CORE_NOEXCEPT;

/* 3 for "pg-3". */
CORE_API bool core_parse_ordinal(const char* name, int* ordinal) CORE_NOEXCEPT;

#endif
