/*
 * Defines the timeid.* settings.
 *
 * PostgreSQL answers a bad or forbidden value in a reloaded file, in a stored ALTER DATABASE SET,
 * or given before this library loaded, with a warning and the default. For a worker id that means
 * quietly losing what kept servers apart. So the settings are strings that keep whatever they were
 * given: a command that sets a bad value fails at once, and any other is caught on use.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "tcop/pquery.h"
#include "utils/builtins.h"
#include "utils/guc_tables.h"

#include "bridge/snowflake/identity.h"
#include "pg/snowflake/lane.h"
#include "pg/snowflake/settings.h"

Setting region_id_setting = {
	.name = "timeid.region_id", .boot_value = "", .max = TIMEID_MAX_REGION_ID};
Setting worker_id_setting = {
	.name = "timeid.worker_id", .boot_value = "", .max = TIMEID_MAX_WORKER_ID};
Setting worker_count_setting = {
	.name = "timeid.worker_count", .boot_value = "1", .min = 1, .max = TIMEID_MAX_WORKER_ID + 1};
Setting max_clock_skew_setting = {
	.name = "timeid.max_clock_skew", .boot_value = "1s", .max = PG_INT32_MAX, .is_duration = true};

bool settings_have_changed = true;

static bool enable_key_ranges = true;
static bool settings_are_defined = false;

bool
parse_setting(const Setting *setting, const char *text, int *number)
{
	bool parsed = text != NULL && (setting->is_duration ? parse_int(text, number, GUC_UNIT_MS, NULL)
														: core_parse_number(text, number));

	return parsed && *number >= setting->min && *number <= setting->max;
}

const char *
setting_requirement(const Setting *setting)
{
	if (setting->is_duration)
		return "It must be a duration from 0 to 24 days, such as 500ms, 2s or 1min.";
	return psprintf("It must be a whole number from %d to %d.", setting->min, setting->max);
}

/* Whether a refusal would fail a command, rather than leave the default in place. */
static bool
refusal_reaches_user(GucSource source)
{
	if (source == PGC_S_FILE)
		return ActivePortal != NULL && ActivePortal->commandTag == CMDTAG_ALTER_SYSTEM;
	return source == PGC_S_SESSION || source == PGC_S_TEST;
}

static bool
check_value(const Setting *setting, const char *text, GucSource source)
{
	int number;

	if (!settings_are_defined || !refusal_reaches_user(source) ||
		parse_setting(setting, text, &number))
		return true;
	GUC_check_errdetail("%s", setting_requirement(setting));
	return false;
}

static bool
check_region_id(char **value, void **extra, GucSource source)
{
	return check_value(&region_id_setting, *value, source);
}

static bool
check_worker_id(char **value, void **extra, GucSource source)
{
	return check_value(&worker_id_setting, *value, source);
}

static bool
check_worker_count(char **value, void **extra, GucSource source)
{
	return check_value(&worker_count_setting, *value, source);
}

static bool
check_max_clock_skew(char **value, void **extra, GucSource source)
{
	return check_value(&max_clock_skew_setting, *value, source);
}

static void
note_change(const char *value, void *extra)
{
	settings_have_changed = true;
	close_lane();
}

static void
define_setting(Setting *setting, GucStringCheckHook check, const char *description,
			   const char *details)
{
	/*
	 * Defined as anyone's and then restricted, so that a value an ordinary role gave before we
	 * loaded survives, marked as theirs, for was_set_without_right() to find.
	 */
	DefineCustomStringVariable(setting->name, description, details, &setting->value,
							   setting->boot_value, PGC_USERSET, 0, check, note_change, NULL);
	setting->record = find_setting(setting->name);
	setting->record->context = PGC_SUSET;
}

bool
define_settings(void)
{
	/*
	 * Defining a setting sets it again, which a parallel operation forbids: the value would be
	 * lost. So it waits for the first use, and a parallel worker has none.
	 */
	if (settings_are_defined || IsParallelWorker() || IsInParallelMode())
		return settings_are_defined;

	define_setting(&region_id_setting, check_region_id,
				   "Sets the region in new Snowflakes, 0 to 7.",
				   "If it is not set, the server's REGION_ID variable is used, or else 0.");
	define_setting(
		&worker_id_setting, check_worker_id,
		"Sets the first worker id in new Snowflakes, 0 to 1023.",
		"If it is not set, the server's WORKER_ID variable is used, or else one is derived.");
	define_setting(&worker_count_setting, check_worker_count,
				   "Sets how many consecutive worker ids this server owns.",
				   "Each is good for 1024 Snowflakes a millisecond.");
	define_setting(&max_clock_skew_setting, check_max_clock_skew,
				   "Sets how far the clock may be behind the last Snowflake.",
				   "Further behind, snowflake_next() fails.");
	DefineCustomBoolVariable("timeid.enable_key_ranges",
							 "Lets the planner use a key for conditions and sorts on its time.",
							 NULL, &enable_key_ranges, true, PGC_USERSET, GUC_EXPLAIN, NULL, NULL,
							 NULL);
	MarkGUCPrefixReserved("timeid");
	settings_are_defined = true;
	return true;
}

bool
key_ranges_are_enabled(void)
{
	const char *placeholder;
	bool is_enabled;

	if (define_settings())
		return enable_key_ranges;
	placeholder = GetConfigOption("timeid.enable_key_ranges", true, false);
	return placeholder == NULL || !parse_bool(placeholder, &is_enabled) || is_enabled;
}

const char *
setting_source(const Setting *setting)
{
	GucSource source = setting->record->source;

	return source == PGC_S_DEFAULT ? NULL : GucSource_Names[source];
}

bool
was_set_without_right(const Setting *setting)
{
	const SettingRecord *record = setting->record;

	return record->source != PGC_S_DEFAULT &&
		   (record->scontext == PGC_USERSET || record->scontext == PGC_BACKEND) &&
		   !was_set_by_grantee(record);
}

const char *
given_value(const Setting *setting)
{
	/* Not by the text: a placeholder that was reset may have left an empty string. */
	return setting_source(setting) != NULL ? setting->value : NULL;
}
