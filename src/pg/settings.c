/*
 * The timeid.* settings, and the identity that follows from them.
 *
 * PostgreSQL answers a bad or forbidden value in a reloaded file, in a stored ALTER DATABASE SET,
 * or given before this library loaded, with a warning and the default. For a worker id that means
 * two servers quietly sharing worker 0. So the settings are strings that keep whatever they were
 * given: a command that sets a bad value fails at once, and any other is caught on use.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "tcop/pquery.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/guc_tables.h"

#include "bridge/settings.h"
#include "pg/datum.h"
#include "pg/settings.h"

PG_FUNCTION_INFO_V1(timeid_snowflake_config);

typedef struct Setting
{
	const char *name;
	const char *boot_value;
	int min;
	int max;
	bool is_duration;
	char *value;
	struct config_generic *record; /* says where the value came from; NULL until defined */
} Setting;

typedef struct Check
{
	int elevel;
	bool failed;
} Check;

static Setting region_id = {
	.name = "timeid.region_id", .boot_value = "", .max = TIMEID_MAX_REGION_ID};
static Setting worker_id = {
	.name = "timeid.worker_id", .boot_value = "", .max = TIMEID_MAX_WORKER_ID};
static Setting worker_count = {
	.name = "timeid.worker_count", .boot_value = "1", .min = 1, .max = TIMEID_MAX_WORKER_ID + 1};
static Setting max_clock_skew = {
	.name = "timeid.max_clock_skew", .boot_value = "1s", .max = PG_INT32_MAX, .is_duration = true};

static bool settings_are_defined = false;

const CheckedSettings *cached_settings = NULL;

static bool
parse_value(const Setting *setting, const char *text, int *number)
{
	bool parsed = text != NULL && (setting->is_duration ? parse_int(text, number, GUC_UNIT_MS, NULL)
														: core_parse_number(text, number));

	return parsed && *number >= setting->min && *number <= setting->max;
}

static const char *
requirement(const Setting *setting)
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
		parse_value(setting, text, &number))
		return true;
	GUC_check_errdetail("%s", requirement(setting));
	return false;
}

static bool
check_region_id(char **value, void **extra, GucSource source)
{
	return check_value(&region_id, *value, source);
}

static bool
check_worker_id(char **value, void **extra, GucSource source)
{
	return check_value(&worker_id, *value, source);
}

static bool
check_worker_count(char **value, void **extra, GucSource source)
{
	return check_value(&worker_count, *value, source);
}

static bool
check_max_clock_skew(char **value, void **extra, GucSource source)
{
	return check_value(&max_clock_skew, *value, source);
}

static void
forget_checked_settings(const char *value, void *extra)
{
	cached_settings = NULL;
}

static struct config_generic *
find_record(const char *name)
{
#if PG_VERSION_NUM >= 160000
	return find_option(name, false, false, ERROR);
#else
	struct config_generic **records = get_guc_variables();

	for (int i = 0; i < GetNumConfigOptions(); i++)
	{
		if (pg_strcasecmp(records[i]->name, name) == 0)
			return records[i];
	}
	elog(ERROR, "setting \"%s\" is not defined", name);
#endif
}

static void
define_setting(Setting *setting, GucStringCheckHook check, const char *description,
			   const char *details)
{
	/*
	 * Defined as anyone's and then restricted, so that a value an ordinary role gave before we
	 * loaded survives, marked as theirs, for was_refused() to find.
	 */
	DefineCustomStringVariable(setting->name, description, details, &setting->value,
							   setting->boot_value, PGC_USERSET, 0, check, forget_checked_settings,
							   NULL);
	setting->record = find_record(setting->name);
	setting->record->context = PGC_SUSET;
}

void
define_settings(void)
{
	/*
	 * Defining a setting sets it again, which a parallel operation forbids: the value would be
	 * lost. So it waits for the first use, and a parallel worker has none.
	 */
	if (settings_are_defined || IsParallelWorker() || IsInParallelMode())
		return;

	define_setting(&region_id, check_region_id, "Sets the region in new Snowflakes, 0 to 7.",
				   "If it is not set, the server's REGION_ID variable is used, or else 0.");
	define_setting(&worker_id, check_worker_id,
				   "Sets the first worker id in new Snowflakes, 0 to 1023.",
				   "If it is not set, the server's WORKER_ID variable is used, or else 0.");
	define_setting(&worker_count, check_worker_count,
				   "Sets how many consecutive worker ids this server owns.",
				   "Each is good for 1024 Snowflakes a millisecond.");
	define_setting(&max_clock_skew, check_max_clock_skew,
				   "Sets how far the clock may be behind the last Snowflake.",
				   "Further behind, snowflake_next() fails.");
#if PG_VERSION_NUM >= 150000
	MarkGUCPrefixReserved("timeid");
#else
	EmitWarningsOnPlaceholders("timeid");
#endif
	settings_are_defined = true;
}

static bool
was_refused(const Setting *setting)
{
	if (setting->record->source == PGC_S_DEFAULT ||
		(setting->record->scontext != PGC_USERSET && setting->record->scontext != PGC_BACKEND))
		return false;
#if PG_VERSION_NUM >= 150000
	return pg_parameter_aclcheck(setting->name, setting->record->srole, ACL_SET) != ACLCHECK_OK;
#else
	return true;
#endif
}

/* The level at which to report a problem, which also spoils the check. */
static int
failing(Check *check)
{
	check->failed = true;
	return check->elevel;
}

static int
read_setting(Check *check, const Setting *setting)
{
	/* A placeholder that was reset may have left an empty string. */
	const char *value =
		setting->record->source == PGC_S_DEFAULT ? setting->boot_value : setting->value;
	int number = 0;

	if (was_refused(setting))
		ereport(failing(check),
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("%s was set by a role that may not set it", setting->name),
				 errhint("Only a superuser can set it. Run RESET ALL if this session set "
						 "it, or connect without it in the options.")));
	else if (!parse_value(setting, value, &number))
		ereport(failing(check), (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
								 errmsg("invalid value for %s: \"%s\"", setting->name, value),
								 errdetail("%s", requirement(setting)),
								 errhint("Correct it where it was set. Its source is \"%s\".",
										 GucSource_Names[setting->record->source])));
	return number;
}

static void
report_bad_variable(Check *check, const char *variable, const Setting *setting, const char *also)
{
	ereport(
		failing(check),
		(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		 errmsg("invalid value for environment variable %s: \"%s\"", variable, getenv(variable)),
		 errdetail("%s%s", requirement(setting), also),
		 errhint("Set %s, or correct the variable and restart the server.", setting->name)));
}

static int
resolve_region(Check *check)
{
	const char *variable = getenv("REGION_ID");
	int region = 0;

	if (region_id.record->source != PGC_S_DEFAULT)
		return read_setting(check, &region_id);
	if (variable != NULL && !parse_value(&region_id, variable, &region))
		report_bad_variable(check, "REGION_ID", &region_id, "");
	return region;
}

bool
environment_worker(int count, int64 *first)
{
	const char *variable = getenv("WORKER_ID");
	int number;

	if (parse_value(&worker_id, variable, &number))
		*first = number;
	else if (variable != NULL && core_parse_ordinal(variable, &number))
		*first = (int64) number * count;
	else
		return false;
	return true;
}

static int64
resolve_first_worker(Check *check, int count, WorkerSource *source)
{
	int64 first = 0;

	if (worker_id.record->source != PGC_S_DEFAULT)
	{
		*source = WORKER_FROM_SETTING;
		return read_setting(check, &worker_id);
	}
	*source = getenv("WORKER_ID") == NULL ? WORKER_BY_DEFAULT : WORKER_FROM_ENVIRONMENT;
	if (*source == WORKER_FROM_ENVIRONMENT && !environment_worker(count, &first))
		report_bad_variable(check, "WORKER_ID", &worker_id,
							" A name that ends in an ordinal, like pg-3, also works.");
	return first;
}

const CheckedSettings *
check_settings(int elevel)
{
	static CheckedSettings checked;
	Check check = {elevel, false};
	int count;
	int64 first;

	define_settings();
	if (!settings_are_defined)
		ereport(ERROR, (errcode(ERRCODE_INVALID_TRANSACTION_STATE),
						errmsg("cannot read timeid's settings during a parallel operation")));

	count = read_setting(&check, &worker_count);
	first = resolve_first_worker(&check, count, &checked.source);
	if (!check.failed && first + count - 1 > TIMEID_MAX_WORKER_ID)
		ereport(failing(&check),
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("worker ids run past %d", TIMEID_MAX_WORKER_ID),
				 errdetail("With timeid.worker_count at %d, this server would own %lld to %lld.",
						   count, (long long) first, (long long) (first + count - 1)),
				 errhint("Lower timeid.worker_count or %s.",
						 checked.source == WORKER_FROM_ENVIRONMENT ? "the server's WORKER_ID"
																   : "timeid.worker_id")));

	checked.identity = (TimeidIdentity){resolve_region(&check), (int) first, count};
	checked.max_skew_ms = read_setting(&check, &max_clock_skew);
	cached_settings = check.failed ? NULL : &checked;
	return cached_settings;
}

Datum
timeid_snowflake_config(PG_FUNCTION_ARGS)
{
	static const char *const source_names[] = {
		[WORKER_FROM_SETTING] = "setting",
		[WORKER_FROM_ENVIRONMENT] = "environment",
		[WORKER_BY_DEFAULT] = "default",
	};
	const CheckedSettings *settings = checked_settings(ERROR);
	Datum values[] = {Int32GetDatum(settings->identity.region_id),
					  Int32GetDatum(settings->identity.worker_id),
					  Int32GetDatum(settings->identity.worker_count),
					  CStringGetTextDatum(source_names[settings->source])};
	bool nulls[lengthof(values)] = {false};

	return result_row(fcinfo, values, nulls);
}
