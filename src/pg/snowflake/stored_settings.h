/* The worker ids that other connections to this server may be given. */
#ifndef TIMEID_PG_SNOWFLAKE_STORED_SETTINGS_H
#define TIMEID_PG_SNOWFLAKE_STORED_SETTINGS_H

#include "bridge/snowflake/leases.h"

/* Reads the configuration files, and what is stored for every database and role. */
extern TimeidServer describe_server(void);

#endif
