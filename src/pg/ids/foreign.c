/* Reading and writing other systems' ids. */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "utils/timestamp.h"

#include "bridge/ids/foreign.h"
#include "pg/snowflake/layout.h"
#include "pg/support/datum.h"

PG_FUNCTION_INFO_V1(timeid_uuid_parse);
PG_FUNCTION_INFO_V1(timeid_snowflake_parse);
PG_FUNCTION_INFO_V1(timeid_snowflake_convert);

static raises void
report_unknown_layout(TimeidSlice name)
{
	StringInfoData known;

	initStringInfo(&known);
	for (size_t i = 0; core_layout_name(i) != NULL; i++)
		appendStringInfo(&known, "%s%s", i == 0 ? "" : ", ", core_layout_name(i));
	ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("unknown Snowflake layout: \"%s\"", clip_for_message(name)),
					errdetail("The layouts are %s.", known.data)));
}

static raises void
report_failure(TimeidStatus status, int64 id, TimeidSlice layout)
{
	TimeidSnowflakeParts ours;

	if (status == TIMEID_UNKNOWN_LAYOUT)
		report_unknown_layout(layout);
	if (status == TIMEID_BAD_EPOCH)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("invalid epoch in Snowflake layout \"%s\"", clip_for_message(layout)),
				 errhint("After the @, write a date like 2020-01-01, a time like "
						 "2020-01-01T12:00:00+02, or Unix milliseconds, not seconds.")));
	if (status == TIMEID_COARSER_LAYOUT)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("layout \"%s\" cannot keep Snowflakes apart", clip_for_message(layout)),
				 errdetail("That takes a tick of one millisecond, and a node.")));

	/* Reports a negative id. */
	ours = unpack_snowflake(id);
	ereport(ERROR, (errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
					errmsg("Snowflake out of range for layout \"%s\"", clip_for_message(layout)),
					status == TIMEID_NODE_DOES_NOT_FIT
						? errdetail("Its region is %d, and the layout has room only for region 0.",
									ours.region_id)
						: errdetail("Its time, %s, is before the epoch or too long after it.",
									timestamptz_to_str(unix_ms_to_timestamp(ours.time)))));
}

Datum
timeid_uuid_parse(PG_FUNCTION_ARGS)
{
	const unsigned char *id = PG_GETARG_UUID_P(0)->data;
	int version = 0;
	int64_t unix_us = 0;
	bool nulls[] = {!core_uuid_version(id, &version), !core_uuid_time(id, &unix_us)};
	Datum values[] = {Int32GetDatum(version),
					  TimestampTzGetDatum(unix_ms_to_timestamp(0) + unix_us)};

	return result_row(fcinfo, values, nulls);
}

static TimeidForeignParts
parse_snowflake(int64 id, TimeidSlice layout)
{
	TimeidForeignParts parts;
	TimeidStatus status = core_foreign_unpack(id, layout, &parts);

	if (status != TIMEID_OK)
		report_failure(status, id, layout);
	return parts;
}

Datum
timeid_snowflake_parse(PG_FUNCTION_ARGS)
{
	TimeidForeignParts parts = parse_snowflake(PG_GETARG_INT64(0), PG_GETARG_SLICE(1));
	Datum values[] = {TimestampTzGetDatum(unix_ms_to_timestamp(parts.time)),
					  Int32GetDatum(parts.node), Int32GetDatum(parts.sequence)};
	bool nulls[] = {false, !parts.has_node, false};

	return result_row(fcinfo, values, nulls);
}

Datum
timeid_snowflake_convert(PG_FUNCTION_ARGS)
{
	int64 id = PG_GETARG_INT64(0);
	TimeidSlice layout = PG_GETARG_SLICE(1);
	int64_t converted;
	TimeidStatus status = core_foreign_convert(id, layout, &converted);

	if (status != TIMEID_OK)
		report_failure(status, id, layout);
	PG_RETURN_INT64(converted);
}
