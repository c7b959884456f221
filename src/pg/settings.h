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

/* NULL once a setting changes. */
extern const CheckedSettings *cached_settings;
extern const CheckedSettings *check_settings(int elevel);

/* Reports a value that was given but cannot be used; below ERROR, the result is then NULL. */
static inline const CheckedSettings *
checked_settings(int elevel)
{
	return likely(cached_settings != NULL) ? cached_settings : check_settings(elevel);
}

/* The first worker id that the server's WORKER_ID stands for; false if it is unset or invalid. */
extern bool environment_worker(int worker_count, int64 *first);

#endif
