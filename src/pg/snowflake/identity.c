#include "postgres.h"

#include "access/xlog.h"
#include "utils/builtins.h"

#include "bridge/snowflake/identity.h"
#include "pg/snowflake/identity.h"
#include "pg/snowflake/origin.h"
#include "pg/snowflake/settings.h"
#include "pg/support/datum.h"

PG_FUNCTION_INFO_V1(timeid_snowflake_config);

#define REGION_VARIABLE "REGION_ID"

static bool
is_rightfully_set(int elevel, const Setting *setting)
{
	if (!was_set_without_right(setting))
		return true;
	ereport(elevel, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					 errmsg("%s was set by a role that may not set it", setting->name),
					 errhint("Only a superuser can set it. Run RESET ALL if this session set "
							 "it, or connect without it in the options.")));
	return false;
}

static void
report_bad_setting(int elevel, const Setting *setting)
{
	ereport(elevel, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					 errmsg("invalid value for %s: \"%s\"", setting->name, setting->value),
					 errdetail("%s", setting_requirement(setting)),
					 errhint("Correct it where it was set. Its source is \"%s\".",
							 setting_source(setting))));
}

static void
report_bad_variable(int elevel, const char *variable, const Setting *setting, const char *also)
{
	ereport(
		elevel,
		(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		 errmsg("invalid value for environment variable %s: \"%s\"", variable, getenv(variable)),
		 errdetail("%s%s", setting_requirement(setting), also),
		 errhint("Set %s, or correct the variable and restart the server.", setting->name)));
}

static void
report_workers_run_out(int elevel, const TimeidIdentity *identity)
{
	ereport(elevel,
			(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			 errmsg("worker ids run past %d", TIMEID_MAX_WORKER_ID),
			 errdetail("With timeid.worker_count at %d, this server would own %lld to %lld.",
					   identity->worker_count, (long long) identity->worker_id,
					   (long long) (identity->worker_id + identity->worker_count - 1)),
			 errhint("Lower timeid.worker_count or %s.",
					 identity->source == TIMEID_WORKER_FROM_ENVIRONMENT ? "the server's WORKER_ID"
																		: "timeid.worker_id")));
}

static bool
is_usable(int elevel, const TimeidIdentity *identity)
{
	switch (identity->status)
	{
		case TIMEID_IDENTITY_OK:
			return true;
		case TIMEID_BAD_WORKER_COUNT:
			report_bad_setting(elevel, &worker_count_setting);
			break;
		case TIMEID_BAD_WORKER_ID:
			report_bad_setting(elevel, &worker_id_setting);
			break;
		case TIMEID_BAD_WORKER_VARIABLE:
			report_bad_variable(elevel, WORKER_VARIABLE, &worker_id_setting,
								" A name that ends in an ordinal, like pg-3, also works.");
			break;
		case TIMEID_WORKERS_RUN_OUT:
			report_workers_run_out(elevel, identity);
			break;
		case TIMEID_BAD_REGION_ID:
			report_bad_setting(elevel, &region_id_setting);
			break;
		case TIMEID_BAD_REGION_VARIABLE:
			report_bad_variable(elevel, REGION_VARIABLE, &region_id_setting, "");
			break;
	}
	return false;
}

static bool
read_max_skew(int elevel, int *milliseconds)
{
	const Setting *setting = &max_clock_skew_setting;
	const char *given = given_value(setting);

	if (parse_setting(setting, given != NULL ? given : setting->boot_value, milliseconds))
		return true;
	report_bad_setting(elevel, setting);
	return false;
}

static bool
resolve_identity(int elevel, Identity *resolved)
{
	TimeidOrigin origin = server_origin();
	TimeidIdentity identity;
	int max_skew_ms;

	if (!define_settings())
		ereport(ERROR, (errcode(ERRCODE_INVALID_TRANSACTION_STATE),
						errmsg("cannot read timeid's settings during a parallel operation")));

	identity = core_identity_resolve(
		&(TimeidIdentityText){given_value(&region_id_setting), given_value(&worker_id_setting),
							  given_value(&worker_count_setting), getenv(REGION_VARIABLE),
							  getenv(WORKER_VARIABLE)},
		&origin);
	if (!is_rightfully_set(elevel, &worker_count_setting) ||
		!is_rightfully_set(elevel, &worker_id_setting) ||
		!is_rightfully_set(elevel, &region_id_setting) ||
		!is_rightfully_set(elevel, &max_clock_skew_setting) || !is_usable(elevel, &identity) ||
		!read_max_skew(elevel, &max_skew_ms))
		return false;

	*resolved = (Identity){
		{identity.region_id, (int) identity.worker_id, identity.worker_count, max_skew_ms},
		identity.source};
	return true;
}

static pg_noinline bool
refresh_identity(int elevel, Identity *cached)
{
	/* Promotion changes the default worker id, so a standby's is not kept. */
	bool is_standby = RecoveryInProgress();

	if (!resolve_identity(elevel, cached))
		return false;
	settings_have_changed = is_standby;
	return true;
}

const Identity *
current_identity(int elevel)
{
	static Identity cached;

	return likely(!settings_have_changed) || refresh_identity(elevel, &cached) ? &cached : NULL;
}

Datum
timeid_snowflake_config(PG_FUNCTION_ARGS)
{
	static const char *const source_names[] = {
		[TIMEID_WORKER_FROM_SETTING] = "setting",
		[TIMEID_WORKER_FROM_ENVIRONMENT] = "environment",
		[TIMEID_WORKER_BY_DEFAULT] = "default",
	};
	const Identity *identity = current_identity(ERROR);
	Datum values[] = {Int32GetDatum(identity->settings.region_id),
					  Int32GetDatum(identity->settings.worker_id),
					  Int32GetDatum(identity->settings.worker_count),
					  CStringGetTextDatum(source_names[identity->source])};
	bool nulls[lengthof(values)] = {false};

	return result_row(fcinfo, values, nulls);
}
