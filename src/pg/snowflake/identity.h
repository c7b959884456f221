/* The region and worker ids that follow from the settings and the server's environment. */
#ifndef TIMEID_PG_SNOWFLAKE_IDENTITY_H
#define TIMEID_PG_SNOWFLAKE_IDENTITY_H

#include "bridge/support/api.h"

#define WORKER_VARIABLE "WORKER_ID"

typedef struct Identity
{
	TimeidSettings settings;
	TimeidWorkerSource source;
} Identity;

/* Reports a value that was given but cannot be used; below ERROR, the result is then NULL. */
extern const Identity *current_identity(int elevel);

static inline int
current_max_skew_ms(void)
{
	return current_identity(ERROR)->settings.max_skew_ms;
}

#endif
