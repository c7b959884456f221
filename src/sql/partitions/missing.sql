-- Which partitions a table lacks.

CREATE FUNCTION _timeid.partition_origin(
    parent regclass, key_type regtype, step interval, since timestamptz, until timestamptz)
    RETURNS timestamptz
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp SET TimeZone = 'UTC'
AS $$
    WITH existing AS (SELECT * FROM _timeid.partition_ranges(parent, key_type))
    SELECT coalesce(
        -- A round time is chosen, not read off a clock. But once a partition holds it, it may be
        -- a daily job's current_date, which must not move the boundaries.
        (SELECT since WHERE since = date_trunc('minute', since)
            AND NOT EXISTS (SELECT FROM existing WHERE starts <= since AND since < ends)),
        -- A partition one step long. If it is 28 February to 31 March, its end tells the day.
        (SELECT CASE next WHEN ends THEN starts ELSE ends END
         FROM existing, _timeid.step_start(starts, step, 1) next
         WHERE isfinite(starts) AND starts = date_trunc('milliseconds', starts)
             AND (next = ends OR _timeid.step_start(ends, step, -1) = starts)
         ORDER BY abs(extract(epoch FROM starts) - extract(epoch FROM until)), starts LIMIT 1),
        -- A Monday, the start of a year, and the first Snowflake.
        '2024-01-01 00:00Z')
$$;
COMMENT ON FUNCTION
    _timeid.partition_origin(regclass, regtype, interval, timestamptz, timestamptz) IS
    'Internal: the time from which the boundaries of new partitions are counted';

CREATE FUNCTION _timeid.present_origin(parent regclass, key_type regtype, step interval)
    RETURNS timestamptz LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
    -- No round time, which would set new boundaries.
AS $$
    SELECT _timeid.partition_origin(parent, key_type, step, 'epoch'::timestamptz + '1 ms', now())
$$;
COMMENT ON FUNCTION _timeid.present_origin IS 'Internal: the origin that continues the partitions';

CREATE FUNCTION _timeid.check_partition_count(count numeric) RETURNS void
    LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    -- A new partition holds several locks until commit, out of a pool that the server shares.
    most CONSTANT integer := 2000;
BEGIN
    IF count > most THEN
        RAISE program_limit_exceeded USING
            MESSAGE = 'too many partitions',
            DETAIL = format('The call would create %s; the limit is %s.', count, most),
            HINT = 'Use a longer step, or cover the time in several transactions.';
    END IF;
END
$$;
COMMENT ON FUNCTION _timeid.check_partition_count IS
    'Internal: an error if one call would make too many';

CREATE FUNCTION _timeid.missing_partitions(parent regclass, key_type regtype, origin timestamptz,
                                           step interval, since timestamptz, until timestamptz)
    RETURNS TABLE (low text, high text, starts timestamptz, ends timestamptz)
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    start_of_time CONSTANT timestamptz := _timeid.bound_time(key_type,
        CASE key_type WHEN 'uuid'::regtype THEN '00000000-0000-0000-0000-000000000000'
                      ELSE '0' END);
    end_of_time CONSTANT timestamptz := _timeid.bound_time(key_type,
        CASE key_type WHEN 'uuid'::regtype THEN 'ffffffff-ffff-ffff-ffff-ffffffffffff'
                      ELSE '9223372036854775807' END);
    gap record;
BEGIN
    -- Every id of the first and the last millisecond needs a place.
    since := date_trunc('milliseconds', since, 'UTC');
    until := date_trunc('milliseconds', until + interval '999 us', 'UTC');
    FOR gap IN
        WITH ranges AS (
            SELECT * FROM _timeid.partition_ranges(parent, key_type)
            UNION ALL
            VALUES (NULL::regclass, NULL, NULL, timestamptz 'infinity', timestamptz 'infinity')
        ), spaces AS (
            SELECT lag(r.high) OVER keys AS low, r.low AS high,
                   lag(r.ends, 1, '-infinity') OVER keys AS starts, r.starts AS ends
            FROM ranges r
            -- Several partitions may lie within one millisecond.
            WINDOW keys AS (ORDER BY r.starts, r.ends, length(r.low), r.low COLLATE "C")
        ), gaps AS MATERIALIZED (
            SELECT * FROM spaces s WHERE greatest(s.starts, since) < least(s.ends, until)
        )
        SELECT g.*, first, last, sum(last - first + 1) OVER () AS total
        FROM gaps g,
             _timeid.step_number(origin, step, greatest(g.starts, since)) first,
             _timeid.step_number(origin, step,
                                             least(g.ends, until) - interval '1 us') last
        ORDER BY g.starts
    LOOP
        PERFORM _timeid.check_partition_count(gap.total);
        FOR n IN 0 .. gap.last - gap.first LOOP
            starts := greatest(_timeid.step_start(origin, step, gap.first + n),
                               gap.starts, start_of_time);
            ends := _timeid.step_start(origin, step, gap.first + n + 1);
            -- Beside a neighbour, only its own bound leaves neither a gap nor an overlap.
            low := CASE WHEN starts = gap.starts THEN gap.low
                        ELSE _timeid.bound_at(key_type, starts) END;
            high := CASE WHEN ends >= gap.ends THEN gap.high
                         WHEN ends >= end_of_time THEN coalesce(gap.high, 'MAXVALUE')
                         ELSE _timeid.bound_at(key_type, ends) END;
            ends := least(ends, gap.ends);
            RETURN NEXT;
        END LOOP;
    END LOOP;
END
$$;
COMMENT ON FUNCTION _timeid.missing_partitions IS
    'Internal: the bounds of the partitions that a table lacks between two times';


CREATE FUNCTION _timeid.partitions_for_rows(parent regclass, source regclass, key name, key_type regtype,
                                            step interval, since timestamptz, until timestamptz,
                                            most integer)
    RETURNS TABLE (low text, high text, starts timestamptz)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    origin constant timestamptz := _timeid.present_origin(parent, key_type, step);
    is_uuid constant boolean := key_type = 'uuid'::regtype;
    -- One probe of the key's index for each partition.
    next_time constant text := format(
        'SELECT _timeid.extract_timestamp(%1$I) FROM ONLY %2$s '
        'WHERE %1$I >= $1::%3$s%4$s%5$s ORDER BY %1$I LIMIT 1',
        key, source, key_type, CASE WHEN is_uuid THEN format(' AND _timeid.is_uuidv7(%I)', key) END,
        format(' AND %I < ', key)
            || quote_literal(_timeid.bound_at(key_type, until)) || '::' || key_type);
    from_key text := _timeid.bound_at(
        key_type, greatest(since, CASE WHEN is_uuid THEN 'epoch' ELSE _timeid.end_of_counters() END));
    t timestamptz;
    count integer := 0;
BEGIN
    WHILE from_key <> 'MAXVALUE' AND (count >= most) IS NOT TRUE LOOP
        EXECUTE _timeid.query('%s', next_time) INTO t USING from_key;
        EXIT WHEN t IS NULL;
        from_key := NULL;
        FOR low, high, starts IN
            SELECT * FROM _timeid.missing_partitions(parent, key_type, origin, step, t, t + '1 ms')
        LOOP
            count := count + 1;
            PERFORM _timeid.check_partition_count(count);
            from_key := high;
            RETURN NEXT;
        END LOOP;
        from_key := coalesce(from_key, _timeid.bound_at(key_type, t + '1 ms'));
    END LOOP;
END
$$;
COMMENT ON FUNCTION _timeid.partitions_for_rows IS
    'Internal: the partitions that a table''s time-ordered rows belong in; NULL sets no limit';
