#include "postgres.h"

#include <sys/utsname.h>

#include "access/xlog.h"
#include "common/hashfn.h"
#include "utils/builtins.h"

#include "pg/snowflake/origin.h"
#include "pg/snowflake/shared.h"
#include "pg/support/compat.h"

/* In shared memory, since the host can be renamed under a running server. */
static Size
host_size(void)
{
	return sizeof(struct utsname);
}

static void
init_host(void *memory)
{
	uname(memory);
}

const Segment origin_segment = {"timeid host v1", host_size, init_host};

TimeidOrigin
server_origin(void)
{
	static const struct utsname *host = NULL;

	if (host == NULL)
		host = attach_shared(&origin_segment);
	return (TimeidOrigin){hash_bytes_extended((const unsigned char *) host->nodename,
											  (int) strlen(host->nodename), GetSystemIdentifier()),
						  current_timeline(), pg_strtoint32(GetConfigOption("port", false, false))};
}
