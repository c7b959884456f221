/* Shows how far a copy has come, in notices and as a CLUSTER does, and slows it as a vacuum is. */
#ifndef TIMEID_PG_REWRITE_METER_H
#define TIMEID_PG_REWRITE_METER_H

#include "datatype/timestamp.h"
#include "storage/block.h"
#include "utils/relcache.h"

typedef struct Meter
{
	const char *label;
	BlockNumber pages;
	BlockNumber page; /* that of the last row */
	int64 rows;
	TimestampTz started;
	TimestampTz reported;
} Meter;

extern Meter start_meter(Relation source, const char *label);

extern void count_row(Meter *meter, BlockNumber page);

/* Must also be called after an error. */
extern void stop_meter(void);

#endif
