-- Range partitions on a UUIDv7 or Snowflake key.

-- Each boundary is counted from the origin, not from the one before, or 31 January would lead to
-- 28 March. Milliseconds are multiplied as integers, because interval arithmetic rounds.
CREATE FUNCTION @extschema@._timeid_step_start(origin timestamptz, step interval, n bigint)
    RETURNS timestamptz
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    SET search_path = pg_catalog, pg_temp SET TimeZone = 'UTC'
AS $$
    SELECT CASE
        WHEN date_trunc('month', step) <> step
            THEN origin + ms / 86400000 * interval '1 day' + ms % 86400000 * interval '1 ms'
        -- East of Greenwich 1 March begins on 28 February, and 1 April does not on 28 March.
        WHEN date_trunc('month', origin + interval '14 hours') > origin
            THEN origin + interval '14 hours' + n * step - interval '14 hours'
        ELSE origin + n * step END
    FROM (SELECT n * (extract(epoch FROM step) * 1000)::bigint) elapsed (ms)
$$;
COMMENT ON FUNCTION @extschema@._timeid_step_start(timestamptz, interval, bigint) IS
    'Internal: the time n steps after origin, by the UTC calendar';

CREATE FUNCTION @extschema@._timeid_step_number(origin timestamptz, step interval, t timestamptz)
    RETURNS bigint
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    SET search_path = pg_catalog, pg_temp SET TimeZone = 'UTC'
AS $$
    -- The estimate is off by one at most: it takes the mean month, and may be in floating point.
    SELECT max(n)
    FROM (SELECT floor(extract(epoch FROM t - origin) / coalesce(
              nullif(extract(year FROM step) * 12 + extract(month FROM step), 0) * 2629746,
              extract(epoch FROM step)))::bigint) rough (estimate),
         generate_series(estimate - 1, estimate + 1) n
    WHERE @extschema@._timeid_step_start(origin, step, n) <= t
$$;
COMMENT ON FUNCTION @extschema@._timeid_step_number(timestamptz, interval, timestamptz) IS
    'Internal: the number of the step that holds t, counted from origin';

CREATE FUNCTION @extschema@._timeid_bound_at(key_type regtype, t timestamptz) RETURNS text
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF key_type = 'uuid'::regtype THEN
        RETURN @extschema@.uuidv7_min(t);
    END IF;
    RETURN @extschema@.snowflake_min(t);
END
$$;
COMMENT ON FUNCTION @extschema@._timeid_bound_at(regtype, timestamptz) IS
    'Internal: the least key of a millisecond, as text';

-- A bound need not be an id: pg_partman's have the version digit 0. One before or at the end of a
-- millisecond's ids counts as that edge, so that no partition is made for the crack beside it.
CREATE FUNCTION @extschema@._timeid_bound_time(key_type regtype, bound text) RETURNS timestamptz
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    t timestamptz;
    at_start boolean;
    at_end boolean;
BEGIN
    IF bound = 'MAXVALUE' THEN
        RETURN 'infinity';
    ELSIF bound = 'MINVALUE' OR bound LIKE '-%' THEN
        RETURN '-infinity';
    ELSIF key_type = 'uuid'::regtype THEN
        t := @extschema@.extract_timestamp((left(bound, 14) || '7000-8000-000000000000')::uuid);
        at_start := bound::uuid <= @extschema@.uuidv7_min(t);
        at_end := bound::uuid >= @extschema@.uuidv7_max(t);
    ELSE
        t := @extschema@.extract_timestamp(bound::bigint);
        at_start := bound::bigint = @extschema@.snowflake_min(t);
        at_end := bound::bigint = @extschema@.snowflake_max(t);
    END IF;
    RETURN t + CASE WHEN at_start THEN 0 WHEN at_end THEN 1 ELSE 0.5 END * interval '1 ms';
END
$$;
COMMENT ON FUNCTION @extschema@._timeid_bound_time(regtype, text) IS
    'Internal: the time at which a partition bound divides ids, to half a millisecond';

CREATE FUNCTION @extschema@._timeid_partition_ranges(parent regclass, key_type regtype)
    RETURNS TABLE (low text, high text, starts timestamptz, ends timestamptz)
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
    SELECT bounds[1], bounds[2], @extschema@._timeid_bound_time(key_type, bounds[1]),
           @extschema@._timeid_bound_time(key_type, bounds[2])
    FROM pg_inherits JOIN pg_class ON oid = inhrelid,
         -- Given the partition's oid, pg_get_expr would lock it.
         regexp_matches(pg_get_expr(relpartbound, 0), '[(]''?([^'')]+)[^(]+[(]''?([^'')]+)') bounds
    WHERE inhparent = parent
$$;
COMMENT ON FUNCTION @extschema@._timeid_partition_ranges(regclass, regtype) IS
    'Internal: the bounds of all but the default partition, as keys and as times';

CREATE FUNCTION @extschema@._timeid_partition_key_type(parent regclass) RETURNS regtype
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    key_type regtype;
BEGIN
    -- The operator class sees through domains.
    SELECT opcintype INTO key_type
    FROM pg_partitioned_table JOIN pg_opclass ON oid = partclass[0]
    WHERE partrelid = parent AND partstrat = 'r' AND partnatts = 1 AND partattrs[0] <> 0
        AND opcdefault AND opcintype IN ('uuid'::regtype, 'bigint'::regtype);
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s is not partitioned by range on a single uuid or bigint column',
                             parent),
            DETAIL = coalesce('It is partitioned by ' || pg_get_partkeydef(parent) || '.',
                              'It is not a partitioned table.');
    END IF;
    RETURN key_type;
END
$$;
COMMENT ON FUNCTION @extschema@._timeid_partition_key_type(regclass) IS
    'Internal: uuid or bigint, or an error if the table has no range key of either type';

CREATE FUNCTION @extschema@._timeid_check_step(step interval) RETURNS void
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF step > interval '1000 years' THEN
        RAISE datetime_field_overflow USING
            MESSAGE = format('step out of range: "%s"', step),
            DETAIL = 'A step is 1000 years at most.';
    ELSIF step < interval '1 ms' OR date_trunc('milliseconds', step) <> step THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('invalid step: "%s"', step),
            DETAIL = 'A step must be a whole number of milliseconds, greater than zero.';
    ELSIF date_trunc('month', step) <> interval '0'
        AND (extract(day FROM step) <> 0 OR date_trunc('day', step) <> step) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('invalid step: "%s"', step),
            DETAIL = 'A step cannot mix months with days or shorter units.';
    END IF;
END
$$;
COMMENT ON FUNCTION @extschema@._timeid_check_step(interval) IS
    'Internal: an error unless the step is whole months, or whole milliseconds';

CREATE FUNCTION @extschema@._timeid_partition_origin(
    parent regclass, key_type regtype, step interval, since timestamptz, until timestamptz)
    RETURNS timestamptz
    LANGUAGE sql STABLE STRICT SET search_path = pg_catalog, pg_temp SET TimeZone = 'UTC'
AS $$
    WITH existing AS (SELECT * FROM @extschema@._timeid_partition_ranges(parent, key_type))
    SELECT coalesce(
        -- A round time is chosen, not read off a clock. But once a partition holds it, it may be
        -- a daily job's current_date, which must not move the boundaries.
        (SELECT since WHERE since = date_trunc('minute', since)
            AND NOT EXISTS (SELECT FROM existing WHERE starts <= since AND since < ends)),
        -- A partition one step long. If it is 28 February to 31 March, its end tells the day.
        (SELECT CASE next WHEN ends THEN starts ELSE ends END
         FROM existing, @extschema@._timeid_step_start(starts, step, 1) next
         WHERE isfinite(starts) AND starts = date_trunc('milliseconds', starts)
             AND (next = ends OR @extschema@._timeid_step_start(ends, step, -1) = starts)
         ORDER BY abs(extract(epoch FROM starts) - extract(epoch FROM until)), starts LIMIT 1),
        -- A Monday, the start of a year, and the first Snowflake.
        '2024-01-01 00:00Z')
$$;
COMMENT ON FUNCTION
    @extschema@._timeid_partition_origin(regclass, regtype, interval, timestamptz, timestamptz) IS
    'Internal: the time from which the boundaries of new partitions are counted';

CREATE FUNCTION @extschema@._timeid_missing_partitions(
    parent regclass, key_type regtype, step interval, since timestamptz, until timestamptz)
    RETURNS TABLE (low text, high text, starts timestamptz)
    LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    -- A new partition holds several locks until commit, out of a pool that the server shares.
    most CONSTANT integer := 2000;
    origin CONSTANT timestamptz :=
        @extschema@._timeid_partition_origin(parent, key_type, step, since, until);
    start_of_time CONSTANT timestamptz := @extschema@._timeid_bound_time(key_type,
        CASE key_type WHEN 'uuid'::regtype THEN '00000000-0000-0000-0000-000000000000'
                      ELSE '0' END);
    end_of_time CONSTANT timestamptz := @extschema@._timeid_bound_time(key_type,
        CASE key_type WHEN 'uuid'::regtype THEN 'ffffffff-ffff-ffff-ffff-ffffffffffff'
                      ELSE '9223372036854775807' END);
    gap record;
    ends timestamptz;
BEGIN
    -- Every id of the first and the last millisecond needs a place.
    since := date_trunc('milliseconds', since, 'UTC');
    until := date_trunc('milliseconds', until + interval '999 us', 'UTC');
    FOR gap IN
        WITH ranges AS (
            SELECT * FROM @extschema@._timeid_partition_ranges(parent, key_type)
            UNION ALL
            VALUES (NULL, NULL, timestamptz 'infinity', timestamptz 'infinity')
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
             @extschema@._timeid_step_number(origin, step, greatest(g.starts, since)) first,
             @extschema@._timeid_step_number(origin, step,
                                             least(g.ends, until) - interval '1 us') last
        ORDER BY g.starts
    LOOP
        IF gap.total > most THEN
            RAISE program_limit_exceeded USING
                MESSAGE = 'too many partitions',
                DETAIL = format('The call would create %s; the limit is %s.', gap.total, most),
                HINT = 'Use a longer step, or cover the time in several transactions.';
        END IF;
        FOR n IN 0 .. gap.last - gap.first LOOP
            starts := greatest(@extschema@._timeid_step_start(origin, step, gap.first + n),
                               gap.starts, start_of_time);
            ends := @extschema@._timeid_step_start(origin, step, gap.first + n + 1);
            -- Beside a neighbour, only its own bound leaves neither a crack nor an overlap.
            low := CASE WHEN starts = gap.starts THEN gap.low
                        ELSE @extschema@._timeid_bound_at(key_type, starts) END;
            high := CASE WHEN ends >= gap.ends THEN gap.high
                         WHEN ends >= end_of_time THEN coalesce(gap.high, 'MAXVALUE')
                         ELSE @extschema@._timeid_bound_at(key_type, ends) END;
            RETURN NEXT;
        END LOOP;
    END LOOP;
END
$$;
COMMENT ON FUNCTION
    @extschema@._timeid_missing_partitions(regclass, regtype, interval, timestamptz, timestamptz) IS
    'Internal: the bounds of the partitions that a table lacks between two times';

CREATE FUNCTION @extschema@._timeid_partition_name(schema name, parent name, starts timestamptz)
    RETURNS text
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    stamp CONSTANT text := regexp_replace(
        to_char(starts AT TIME ZONE 'UTC', '"_p"YYYYMMDD_HH24MISS_MS'), '(_000000)?_000$', '');
    room CONSTANT integer := current_setting('max_identifier_length');
    attempt integer := 1;
    stem text;
    suffix text;
    qualified text;
BEGIN
    LOOP
        stem := parent;
        suffix := stamp || CASE WHEN attempt > 1 THEN '_' || attempt ELSE '' END;
        IF octet_length(stem || suffix) > room THEN
            -- Tables whose names begin alike cannot see each other's uncommitted partitions.
            suffix := '_' || left(@extschema@._timeid_digest(stem), 6) || suffix;
            stem := @extschema@._timeid_clip(stem, room - octet_length(suffix));
        END IF;
        qualified := format('%I.%I', schema, stem || suffix);
        IF to_regclass(qualified) IS NULL AND to_regtype(qualified) IS NULL THEN
            RETURN qualified;
        END IF;
        attempt := attempt + 1;
    END LOOP;
END
$$;
COMMENT ON FUNCTION @extschema@._timeid_partition_name(name, name, timestamptz) IS
    'Internal: a free, qualified and quoted name for a partition';

CREATE FUNCTION @extschema@.timeid_create_partitions(
    parent regclass, step interval, since timestamptz, until timestamptz) RETURNS SETOF text
    LANGUAGE plpgsql VOLATILE STRICT SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
DECLARE
    key_type CONSTANT regtype := @extschema@._timeid_partition_key_type(parent);
    model record;
    missing record;
    child text;
BEGIN
    PERFORM @extschema@._timeid_check_step(step);
    -- These refuse a time that the key cannot hold.
    PERFORM @extschema@._timeid_bound_at(key_type, since),
            @extschema@._timeid_bound_at(key_type, until);
    IF until < since THEN
        RAISE invalid_parameter_value USING MESSAGE = 'until must not be earlier than since';
    ELSIF until = since THEN
        RETURN;
    END IF;

    -- Other callers wait here; readers and writers do not.
    EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
    -- pg_partition_tree sees the present, whatever the transaction's snapshot.
    IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        IF ARRAY(SELECT relid::oid FROM pg_partition_tree(parent) WHERE level = 1 ORDER BY 1) <>
           ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = parent ORDER BY 1) THEN
            RAISE serialization_failure USING
                MESSAGE = format('the partitions of %s changed during this transaction', parent),
                HINT = 'Run the transaction again.';
        END IF;
    END IF;

    SELECT nspname, relname, pg_get_userbyid(relowner) AS owner,
           concat((SELECT format(' USING %I', amname) FROM pg_am WHERE oid = relam),
                  (SELECT format(' TABLESPACE %I', spcname) FROM pg_tablespace
                   WHERE oid = reltablespace)) AS storage
    INTO STRICT model
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE pg_class.oid = parent;

    FOR missing IN
        SELECT * FROM @extschema@._timeid_missing_partitions(parent, key_type, step, since, until)
    LOOP
        child := @extschema@._timeid_partition_name(model.nspname, model.relname, missing.starts);
        BEGIN
            -- In two statements, because PARTITION OF would lock everyone out of the parent.
            EXECUTE format('CREATE TABLE %s (LIKE %s INCLUDING ALL EXCLUDING INDEXES '
                           'EXCLUDING IDENTITY EXCLUDING STATISTICS EXCLUDING COMMENTS)%s',
                           child, parent, model.storage);
            -- Or the parent's owner could not drop what a superuser's job made.
            IF model.owner <> current_user THEN
                EXECUTE format('ALTER TABLE %s OWNER TO %I', child, model.owner);
            END IF;
            EXECUTE format('ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%L) TO (%s)',
                           parent, child, missing.low,
                           CASE missing.high WHEN 'MAXVALUE' THEN missing.high
                                             ELSE quote_literal(missing.high) END);
            RETURN NEXT child;
        EXCEPTION WHEN check_violation THEN
            -- An error would stop a daily job for good, and moving the rows would fire their
            -- triggers and ON DELETE actions.
            RAISE WARNING check_violation USING
                MESSAGE = format('skipping partition %s', child),
                DETAIL = format('The default partition of %s has rows with keys from %s to %s.',
                                parent, missing.low, missing.high),
                HINT = 'Move them out of the table, call this again, and put them back.';
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION
    @extschema@.timeid_create_partitions(regclass, interval, timestamptz, timestamptz) IS
    'Creates the missing range partitions on a UUIDv7 or Snowflake key, and returns their names';
