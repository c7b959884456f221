/* core/rewrite/pace.hpp explains these. */
#ifndef TIMEID_BRIDGE_REWRITE_PACE_H
#define TIMEID_BRIDGE_REWRITE_PACE_H

#include "bridge/support/api.h"

CORE_API TimeidPace core_pace_start(int64_t now) CORE_NOEXCEPT;

CORE_API bool core_pace_is_outrun(TimeidPace* pace, const TimeidRound* round,
                                  int64_t now) CORE_NOEXCEPT;

#endif
