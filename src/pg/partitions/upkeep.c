/* The daily call. Its pieces are in SQL, where one that fixes its search_path cannot commit. */
#include "postgres.h"

#include "utils/datum.h"

#include "pg/support/sql_call.h"
#include "pg/support/transactions.h"

PG_FUNCTION_INFO_V1(timeid_maintain_partitions);

Datum
timeid_maintain_partitions(PG_FUNCTION_ARGS)
{
	Datum upkeep;

	begin_transactions(fcinfo);
	upkeep = call_sql_function("begin_upkeep", PG_NARGS(), fcinfo->args);
	while (field_of(upkeep, "task") != (Datum) 0)
	{
		upkeep = call_sql("continue_upkeep", upkeep);
		MemoryContextSwitchTo(procedure_context);
		upkeep = datumCopy(upkeep, false, -1);
		next_transaction();
	}
	end_transactions();
	PG_RETURN_VOID();
}
