#include "postgres.h"

#include "storage/bufmgr.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "pg/rewrite/meter.h"
#include "pg/support/compat_storage.h"

#define NOTICE_INTERVAL_MS 5000

Meter
start_meter(Relation source, const char *label)
{
	TimestampTz now = GetCurrentTimestamp();
	Meter meter = {label, RelationGetNumberOfBlocks(source), InvalidBlockNumber, 0, now, now};

	pgstat_progress_start_command(PROGRESS_COMMAND_CLUSTER, RelationGetRelid(source));
	pgstat_progress_update_param(PROGRESS_OF_CLUSTER(COMMAND),
								 PROGRESS_OF_CLUSTER(COMMAND_CLUSTER));
	pgstat_progress_update_param(PROGRESS_OF_CLUSTER(PHASE),
								 PROGRESS_OF_CLUSTER(PHASE_SEQ_SCAN_HEAP));
	pgstat_progress_update_param(PROGRESS_OF_CLUSTER(TOTAL_HEAP_BLKS), meter.pages);
	count_costs(true);
	return meter;
}

static void
give_notice(Meter *meter)
{
	TimestampTz now = GetCurrentTimestamp();
	double share = (double) meter->page / meter->pages;
	int seconds;

	if (share <= 0 || share >= 1 ||
		!TimestampDifferenceExceeds(meter->reported, now, NOTICE_INTERVAL_MS))
		return;
	seconds = (int) ((double) (now - meter->started) / USECS_PER_SEC * (1 - share) / share);
	ereport(NOTICE, (errmsg("%s: %d%% of its rows are copied; its indexes begin in %02d:%02d:%02d",
							meter->label, (int) (100 * share), seconds / 3600, seconds / 60 % 60,
							seconds % 60)));
	meter->reported = now;
}

void
count_row(Meter *meter, BlockNumber page)
{
	meter->rows++;
	if (page == meter->page)
		return;
	meter->page = page;
	pgstat_progress_update_param(PROGRESS_OF_CLUSTER(HEAP_BLKS_SCANNED), (int64) page + 1);
	pgstat_progress_update_param(PROGRESS_OF_CLUSTER(HEAP_TUPLES_SCANNED), meter->rows);
	pgstat_progress_update_param(PROGRESS_OF_CLUSTER(HEAP_TUPLES_WRITTEN), meter->rows);
	give_notice(meter);
	pause_like_vacuum();
}

void
stop_meter(void)
{
	count_costs(false);
	pgstat_progress_end_command();
}
