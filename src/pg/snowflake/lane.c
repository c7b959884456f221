#include "postgres.h"

#include "pg/snowflake/lane.h"

TimeidLane snowflake_lane = {0};
TimeidLane uuid_lane = {0};
