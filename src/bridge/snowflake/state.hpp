#pragma once

#include "core/snowflake/fence.hpp"

/// What C knows only by its address.
struct TimeidGeneratorState : timeid::snowflake::GeneratorState {};
