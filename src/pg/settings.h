/* The timeid.* settings. */
#ifndef TIMEID_PG_SETTINGS_H
#define TIMEID_PG_SETTINGS_H

#include "bridge/generator.h"

typedef enum WorkerSource
{
	WORKER_FROM_SETTING,
	WORKER_FROM_ENVIRONMENT,
	WORKER_BY_DEFAULT,
} WorkerSource;

typedef struct CheckedSettings
{
	TimeidIdentity identity;
	WorkerSource source;
	int max_skew_ms;
} CheckedSettings;

extern void define_settings(void);

/* Reports a value that was given but cannot be used; below ERROR, the result is then NULL. */
extern const CheckedSettings *checked_settings(int elevel);

/* The first worker id that the server's WORKER_ID stands for; false if it is unset or invalid. */
extern bool environment_worker(int worker_count, int64 *first);

#endif
