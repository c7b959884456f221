#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_db_role_setting.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/rel.h"

#include "pg/snowflake/identity.h"
#include "pg/snowflake/origin.h"
#include "pg/snowflake/settings.h"
#include "pg/snowflake/shared.h"
#include "pg/snowflake/stored_settings.h"

/* `found` grows as an array of TimeidStoredSetting. */
static void
note_setting(StringInfo found, Oid database, Oid role, const char *name, const char *value)
{
	TimeidStoredSetting setting = {database, role, false, value};

	if (name == NULL || value == NULL)
		return;
	setting.is_count = pg_strcasecmp(name, worker_count_setting.name) == 0;
	if (setting.is_count || pg_strcasecmp(name, worker_id_setting.name) == 0)
		appendBinaryStringInfo(found, (const char *) &setting, sizeof(setting));
}

/* As pg_file_settings does, this passes over lines that it cannot parse. */
static void
read_file(StringInfo found, const char *file)
{
	ConfigVariable *first = NULL;
	ConfigVariable *last = NULL;

	ParseConfigFile(file, false, NULL, 0, 0, DEBUG3, &first, &last);
	for (ConfigVariable *item = first; item != NULL; item = item->next)
		note_setting(found, InvalidOid, InvalidOid, item->name, item->value);
}

static void
read_catalog(StringInfo found)
{
	Relation catalog = table_open(DbRoleSettingRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	HeapTuple tuple;

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_db_role_setting scope = (Form_pg_db_role_setting) GETSTRUCT(tuple);
		bool is_null;
		Datum item = heap_getattr(tuple, Anum_pg_db_role_setting_setconfig,
								  RelationGetDescr(catalog), &is_null);
		ArrayIterator items;

		if (is_null)
			continue;
		items = array_create_iterator(DatumGetArrayTypeP(item), 0, NULL);
		while (array_iterate(items, &item, &is_null))
		{
			char *name;
			char *value;

			ParseLongOption(is_null ? "" : TextDatumGetCString(item), &name, &value);
			note_setting(found, scope->setdatabase, scope->setrole, name, value);
		}
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
}

TimeidServer
describe_server(void)
{
	StringInfoData found;

	initStringInfo(&found);
	read_file(&found, ConfigFileName);
	read_file(&found, PG_AUTOCONF_FILENAME);
	read_catalog(&found);
	return (TimeidServer){generator_state(),
						  current_identity(ERROR)->settings,
						  getenv(WORKER_VARIABLE),
						  server_origin(),
						  (TimeidStoredSetting *) found.data,
						  found.len / sizeof(TimeidStoredSetting)};
}
