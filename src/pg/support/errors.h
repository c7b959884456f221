/* Wording that several functions' errors share. */
#ifndef TIMEID_PG_SUPPORT_ERRORS_H
#define TIMEID_PG_SUPPORT_ERRORS_H

#include "bridge/support/api.h"

#define raises __attribute__((noreturn, cold))

/* The input, shortened to fit in a message. */
extern char *clip_for_message(TimeidSlice input);

/* An errdetail that names the character at a byte offset, and its position in characters. */
extern int errdetail_bad_character(TimeidSlice input, size_t offset);

/* For the outcomes that are no fault of the input. */
extern raises void report_core_failure(TimeidOutcome outcome);

#endif
