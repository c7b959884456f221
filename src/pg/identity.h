/* The region and worker ids that follow from the settings and the server's environment. */
#ifndef TIMEID_PG_IDENTITY_H
#define TIMEID_PG_IDENTITY_H

#include "bridge/api.h"

#define WORKER_VARIABLE "WORKER_ID"

typedef struct Identity
{
	TimeidSettings settings;
	TimeidWorkerSource source;
} Identity;

/* NULL once a setting changes. */
extern const Identity *cached_identity;
extern const Identity *resolve_identity(int elevel);

/* Reports a value that was given but cannot be used; below ERROR, the result is then NULL. */
static inline const Identity *
current_identity(int elevel)
{
	return likely(cached_identity != NULL) ? cached_identity : resolve_identity(elevel);
}

static inline int
current_max_skew_ms(void)
{
	return current_identity(ERROR)->settings.max_skew_ms;
}

#endif
