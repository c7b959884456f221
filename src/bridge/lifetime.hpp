#pragma once

#include "core/fence.hpp"

/// What C knows only by its address.
struct TimeidLifetime : timeid::snowflake::Lifetime {};
