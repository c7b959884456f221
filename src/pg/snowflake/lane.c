#include "postgres.h"

#include "pg/snowflake/lane.h"

TimeidLane lane = {0};
