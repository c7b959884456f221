#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "pg/support/datum.h"

TimestampTz
add_interval(TimestampTz time, Datum interval)
{
	return DatumGetTimestampTz(
		DirectFunctionCall2(timestamptz_pl_interval, TimestampTzGetDatum(time), interval));
}

Datum
result_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls)
{
	FmgrInfo *function = fcinfo->flinfo;

	/* Looking the row type up costs more than any of our functions, so do it once a query. */
	if (function->fn_extra == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(function->fn_mcxt);
		TupleDesc row_type;

		if (get_call_result_type(fcinfo, NULL, &row_type) != TYPEFUNC_COMPOSITE)
			elog(ERROR, "return type must be a row type");
		function->fn_extra = BlessTupleDesc(row_type);
		MemoryContextSwitchTo(caller);
	}
	return HeapTupleGetDatum(heap_form_tuple(function->fn_extra, values, nulls));
}

TimeidSlice
slice_to_utf8(TimeidSlice text)
{
	const char *converted;

	/* SQL_ASCII means that the bytes' encoding is unknown, so they stay as they are. */
	if (GetDatabaseEncoding() == PG_UTF8 || GetDatabaseEncoding() == PG_SQL_ASCII)
		return text;
	converted = pg_server_to_any(text.data, (int) text.size, PG_UTF8);
	return converted == text.data ? text : (TimeidSlice){converted, strlen(converted)};
}
