/*
 * The timeid.* settings, and the identity that follows from them.
 *
 * PostgreSQL answers a bad or forbidden value in a reloaded file, in a stored ALTER DATABASE SET,
 * or given before this library loaded, with a warning and the default. For a worker id that means
 * two servers quietly sharing worker 0. So the identity settings are strings that keep whatever
 * they were given: a command that sets a bad value fails at once, and any other is caught on use.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "miscadmin.h"
#include "tcop/pquery.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/guc_tables.h"

#include "bridge/settings.h"
#include "pg/datum.h"
#include "pg/settings.h"

PG_FUNCTION_INFO_V1(timeid_snowflake_config);

typedef struct IdentitySetting
{
	const char *name;
	int min;
	int max;
	char *value;
	struct config_generic *record; /* says where the value came from */
} IdentitySetting;

typedef struct Check
{
	int elevel;
	bool failed;
} Check;

static IdentitySetting region_id = {.name = "timeid.region_id", .max = TIMEID_MAX_REGION_ID};
static IdentitySetting worker_id = {.name = "timeid.worker_id", .max = TIMEID_MAX_WORKER_ID};
static IdentitySetting worker_count = {
	.name = "timeid.worker_count", .min = 1, .max = TIMEID_MAX_WORKER_ID + 1};

int max_clock_skew_ms = 1000;

static CheckedSettings checked;
static bool checked_is_current = false;

static bool
parse_value(const IdentitySetting *setting, const char *text, int *number)
{
	return text != NULL && core_parse_number(text, number) && *number >= setting->min &&
		   *number <= setting->max;
}

/* Whether a refusal would fail a command, rather than leave the default in place. */
static bool
refusal_reaches_user(const IdentitySetting *setting, GucSource source)
{
	if (setting->record == NULL || InitializingParallelWorker)
		return false;
	if (source == PGC_S_FILE)
		return ActivePortal != NULL && ActivePortal->commandTag == CMDTAG_ALTER_SYSTEM;
	return source == PGC_S_SESSION || source == PGC_S_TEST;
}

static bool
check_value(const IdentitySetting *setting, const char *text, GucSource source)
{
	int number;

	if (!refusal_reaches_user(setting, source) || parse_value(setting, text, &number))
		return true;
	GUC_check_errdetail("It must be a whole number from %d to %d.", setting->min, setting->max);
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

static void
forget_checked_settings(const char *value, void *extra)
{
	checked_is_current = false;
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
define_identity(IdentitySetting *setting, const char *boot_value, GucStringCheckHook check,
				const char *description, const char *details)
{
	/*
	 * Defined as anyone's and then restricted, so that a value an ordinary role gave before we
	 * loaded survives, marked as theirs, for was_refused() to find. A parallel worker must take
	 * over its leader's values as they are, and can set nothing itself.
	 */
	DefineCustomStringVariable(setting->name, description, details, &setting->value, boot_value,
							   PGC_USERSET, 0, check, forget_checked_settings, NULL);
	setting->record = find_record(setting->name);
	if (!IsParallelWorker())
		setting->record->context = PGC_SUSET;
}

void
define_settings(void)
{
	define_identity(&region_id, "", check_region_id, "Sets the region in new Snowflakes, 0 to 7.",
					"If it is not set, the server's REGION_ID variable is used, or else 0.");
	define_identity(&worker_id, "", check_worker_id,
					"Sets the first worker id in new Snowflakes, 0 to 1023.",
					"If it is not set, the server's WORKER_ID variable is used, or else 0.");
	define_identity(&worker_count, "1", check_worker_count,
					"Sets how many consecutive worker ids this server owns.",
					"Each is good for 1024 Snowflakes a millisecond.");
	DefineCustomIntVariable(
		"timeid.max_clock_skew", "Sets how far the clock may be behind the last Snowflake.",
		"Further behind, snowflake_next() fails.", &max_clock_skew_ms, max_clock_skew_ms, 0,
		PG_INT32_MAX, PGC_SUSET, GUC_UNIT_MS, NULL, NULL, NULL);
#if PG_VERSION_NUM >= 150000
	MarkGUCPrefixReserved("timeid");
#else
	EmitWarningsOnPlaceholders("timeid");
#endif
}

static bool
was_refused(const IdentitySetting *setting)
{
	if (setting->record->scontext != PGC_USERSET && setting->record->scontext != PGC_BACKEND)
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

/* False if the setting was never given. */
static bool
read_setting(Check *check, const IdentitySetting *setting, int *number)
{
	if (setting->record->source == PGC_S_DEFAULT)
		return false;
	if (was_refused(setting))
		ereport(failing(check),
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("%s was set by a role that may not set it", setting->name),
				 errhint("Only a superuser can set it. Run RESET ALL if this session set "
						 "it, or connect without it in the options.")));
	else if (!parse_value(setting, setting->value, number))
		ereport(failing(check),
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("invalid value for %s: \"%s\"", setting->name, setting->value),
				 errdetail("It must be a whole number from %d to %d.", setting->min, setting->max),
				 errhint("Correct it where it was set. Its source is \"%s\".",
						 GucSource_Names[setting->record->source])));
	return true;
}

static void
report_bad_variable(Check *check, const char *variable, const IdentitySetting *setting,
					const char *or_else)
{
	ereport(
		failing(check),
		(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		 errmsg("invalid value for environment variable %s: \"%s\"", variable, getenv(variable)),
		 errdetail("It must be a whole number from %d to %d%s.", setting->min, setting->max,
				   or_else),
		 errhint("Set %s, or correct the variable and restart the server.", setting->name)));
}

static int
resolve_region(Check *check)
{
	const char *variable = getenv("REGION_ID");
	int region = 0;

	if (!read_setting(check, &region_id, &region) && variable != NULL &&
		!parse_value(&region_id, variable, &region))
		report_bad_variable(check, "REGION_ID", &region_id, "");
	return region;
}

static int64
resolve_first_worker(Check *check, int count, WorkerSource *source)
{
	const char *variable = getenv("WORKER_ID");
	int number = 0;

	if (read_setting(check, &worker_id, &number))
	{
		*source = WORKER_FROM_SETTING;
		return number;
	}
	*source = variable == NULL ? WORKER_BY_DEFAULT : WORKER_FROM_ENVIRONMENT;
	if (variable == NULL || parse_value(&worker_id, variable, &number))
		return number;
	if (!core_parse_ordinal(variable, &number))
		report_bad_variable(check, "WORKER_ID", &worker_id,
							", or a name that ends in an ordinal, like pg-3");
	return (int64) number * count;
}

static pg_noinline bool
check_settings(int elevel)
{
	Check check = {elevel, false};
	int count = 1;
	int64 first;

	read_setting(&check, &worker_count, &count);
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
	checked_is_current = !check.failed;
	return checked_is_current;
}

const CheckedSettings *
checked_settings(int elevel)
{
	return likely(checked_is_current) || check_settings(elevel) ? &checked : NULL;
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
