/* The generator's counters, as a row and as Prometheus text. */
#include "postgres.h"

#include "access/xlog.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "pg/snowflake/fence_sequence.h"
#include "pg/snowflake/holders.h"
#include "pg/snowflake/identity.h"
#include "pg/snowflake/shared.h"
#include "pg/support/datum.h"

PG_FUNCTION_INFO_V1(timeid_snowflake_stats);
PG_FUNCTION_INFO_V1(timeid_snowflake_metrics);

Datum
timeid_snowflake_stats(PG_FUNCTION_ARGS)
{
	SharedState *state = shared_state();
	Datum values[] = {UInt64GetDatum(core_generator_count(generator_state())),
					  UInt64GetDatum(pg_atomic_read_u64(&state->sequence_overflows)),
					  UInt64GetDatum(pg_atomic_read_u64(&state->clock_skew_errors)),
					  TimestampTzGetDatum(state->since)};
	bool nulls[lengthof(values)] = {false};

	return result_row(fcinfo, values, nulls);
}

static void
append_header(StringInfo out, const char *name, const char *type, const char *help)
{
	appendStringInfo(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void
append_counter(StringInfo out, const char *name, uint64 value, const char *help)
{
	append_header(out, name, "counter", help);
	appendStringInfo(out, "%s " UINT64_FORMAT "\n", name, value);
}

static void
append_workers(StringInfo out)
{
	/* Bad settings must not take the counters away from monitoring. */
	const Identity *identity = current_identity(WARNING);

	if (identity == NULL)
		return;
	append_header(out, "snowflake_worker_info", "gauge", "A worker id that this server owns.");
	for (int i = 0; i < identity->settings.worker_count; i++)
		appendStringInfo(out, "snowflake_worker_info{region_id=\"%d\",worker_id=\"%d\"} 1\n",
						 identity->settings.region_id, identity->settings.worker_id + i);
}

static void
append_horizon_age(StringInfo out)
{
	int64 now = timestamp_to_unix_ms(GetCurrentTimestamp());
	int64 behind = core_horizon_wait_for_clock(generator_state(), peek_at_fence_sequence());
	ListCell *cell;

	foreach (cell, open_holders())
		behind = Max(behind, now - ((OpenHolder *) lfirst(cell))->holder.since);
	append_header(out, "snowflake_horizon_age_seconds", "gauge",
				  "Whole seconds that an open transaction or the clock keeps the horizon back.");
	appendStringInfo(out, "snowflake_horizon_age_seconds " INT64_FORMAT "\n", behind / 1000);
}

Datum
timeid_snowflake_metrics(PG_FUNCTION_ARGS)
{
	SharedState *state = shared_state();
	StringInfoData out;

	initStringInfo(&out);
	append_counter(&out, "snowflake_ids_generated_total", core_generator_count(generator_state()),
				   "Snowflakes generated.");
	append_counter(&out, "snowflake_sequence_overflows_total",
				   pg_atomic_read_u64(&state->sequence_overflows),
				   "Sleeps because every worker id had used up its millisecond.");
	append_counter(&out, "snowflake_clock_skew_errors_total",
				   pg_atomic_read_u64(&state->clock_skew_errors),
				   "Calls refused because the clock was too far behind.");

	/* A standby issues nothing, and may rightly have its primary's worker id. */
	if (!RecoveryInProgress())
	{
		append_horizon_age(&out);
		append_workers(&out);
	}
	PG_RETURN_TEXT_P(cstring_to_text_with_len(out.data, out.len));
}
