/* Entry points that only the SQL of 0.2.0 names. It runs on this library until it is updated. */
#include "postgres.h"

#include "executor/spi.h"
#include "utils/builtins.h"

#include "pg/support/errors.h"

PG_FUNCTION_INFO_V1(timeid_add_proven_foreign_key);

/* Draining a default partition needs it. The foreign key is checked, like any other. */
Datum
timeid_add_proven_foreign_key(PG_FUNCTION_ARGS)
{
	SPI_connect();
	if (SPI_execute(text_to_cstring(PG_GETARG_TEXT_PP(0)), false, 0) < 0)
		elog(ERROR, "could not add the foreign key");
	SPI_finish();
	PG_RETURN_VOID();
}

static raises void
report_retired(void)
{
	ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("migrating needs ALTER EXTENSION timeid UPDATE first"),
					errhint("If a migration is under way, undo it with "
							"timeid_migration_undo_plan(), update, and start it again.")));
}

/* Undoing calls none of these, but its queries look them up. */
#define RETIRED(name)                                                                              \
	PG_FUNCTION_INFO_V1(name);                                                                     \
	Datum name(PG_FUNCTION_ARGS)                                                                   \
	{                                                                                              \
		report_retired();                                                                          \
	}                                                                                              \
	extern int no_such_variable

RETIRED(timeid_comparisons);
RETIRED(timeid_deparse_renamed);
RETIRED(timeid_mark_proven_unique);
RETIRED(timeid_rehearse_index);
RETIRED(timeid_write_twins);
