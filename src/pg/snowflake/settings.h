/* The timeid.* settings as text. identity.c makes sense of them. */
#ifndef TIMEID_PG_SNOWFLAKE_SETTINGS_H
#define TIMEID_PG_SNOWFLAKE_SETTINGS_H

#include "pg/support/compat.h"

typedef struct Setting
{
	const char *name;
	const char *boot_value;
	int min;
	int max;
	bool is_duration;
	char *value;
	SettingRecord *record; /* NULL until defined */
} Setting;

extern Setting region_id_setting;
extern Setting worker_id_setting;
extern Setting worker_count_setting;
extern Setting max_clock_skew_setting;

/* Since identity.c last read them. */
extern bool settings_have_changed;

/* False if that has to wait, as it does in a parallel operation. */
extern bool define_settings(void);

/* Also before the settings are defined. */
extern bool key_ranges_are_enabled(void);

/* Where its value came from, in words; NULL if it was not given one. */
extern const char *setting_source(const Setting *setting);

extern bool was_set_without_right(const Setting *setting);

/* NULL if it was not given a value. */
extern const char *given_value(const Setting *setting);

extern bool parse_setting(const Setting *setting, const char *text, int *number);

/* A sentence that says which values are valid. */
extern const char *setting_requirement(const Setting *setting);

#endif
